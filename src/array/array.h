/* What an array is made of. A *position* counts the caller's own elements in C's order, without halos. Positions rise
 * with flat indices, in every layout. */
#ifndef FSP_ARRAY_ARRAY_H
#define FSP_ARRAY_ARRAY_H

#include "array/axis.h"
#include "array/store.h"

#include <farspan/array.h>

#include <string.h>

enum { FSP_DIMS = FARSPAN_ARRAY_MAX_DIMS };

#define FSP_ARRAY_MAX_BYTES ((size_t)1 << 62)

struct farspan_array {
    farspan_team *team;
    int rank, ranks, ndims;
    uint64_t serial;          /* The same on every member, and on no other array of the team. */
    farspan_array_spec spec;  /* With the grid filled in, and zeros for all that is ignored. */
    int asked_grid[FSP_DIMS]; /* For choosing again after a resize. */
    size_t size, element;     /* The number of elements, and the bytes of one. */
    struct fsp_axis axes[FSP_DIMS];
    size_t coordinates[FSP_DIMS];
    farspan_array_view local;
    size_t stretch; /* The positions from one gap in memory to the next. */
    struct fsp_store store;
    struct fsp_halo *halo; /* NULL if it has none. */
};

/* Checks `spec`, and fills in `array` from `team` to `coordinates`, but for the serial. Local. */
farspan_status fsp_array_lay_out(farspan_array *array, const char *call, farspan_team *team,
                                 const farspan_array_spec *spec);

/* A rank's part, but for `data`. `origin` gets the elements that its memory holds before its first own one. */
farspan_array_view fsp_array_geometry(const farspan_array *array, int rank, size_t *origin);

/* Collective, for members that have agreed on `spec`. */
farspan_status fsp_array_make(const char *call, farspan_team *team, const farspan_array_spec *spec,
                              farspan_array **array);

/* Collective. Frees `array`, which may be NULL, and returns `status` or, if that is no failure, its own. */
farspan_status fsp_array_free(farspan_array *array, farspan_status status);

/* Whether two arrays have the same shape, and the same owner for every index. */
bool fsp_array_aligned(const farspan_array *a, const farspan_array *b);

/* Fails with FARSPAN_ERR_ARG or _RANGE unless `index` is an element of `array`. */
farspan_status fsp_array_check_index(const char *call, const farspan_array *array, const size_t *index);

/* A standard operation on the elements of `array`. Records have only FARSPAN_REPLACE. */
farspan_status fsp_array_operator(const char *call, const farspan_array *array, farspan_op op,
                                  farspan_operator *result);

/* For messages: "(3, 4)", and "FARSPAN_F64" or "24-byte records". */
struct fsp_phrase {
    char text[96];
};
struct fsp_phrase fsp_tuple_phrase(int ndims, const size_t *values);
struct fsp_phrase fsp_type_phrase(const farspan_array *array);

/* The address of the element at `position`. Lowers `*count` to the number that follow it without a gap. */
char *fsp_array_at(const farspan_array *array, size_t position, size_t *count);

/* The flat index of the element at `position`. `index` gets its global index. */
size_t fsp_array_flat_at(const farspan_array *array, size_t position, size_t *index);

static inline void fsp_array_unflatten(const farspan_array *array, size_t flat, size_t *index)
{
    for (int d = array->ndims - 1; d > 0; d--) {
        index[d] = flat % array->axes[d].extent;
        flat /= array->axes[d].extent;
    }
    index[0] = flat;
}

/* The owner of a valid index. `offset` gets the place in that rank's memory, in elements. */
static inline int fsp_array_locate(const farspan_array *array, const size_t *index, size_t *offset)
{
    size_t rank = 0, place = 0;
    for (int d = 0; d < array->ndims; d++) {
        const struct fsp_axis *axis = &array->axes[d];
        size_t local, coordinate = fsp_axis_locate(axis, index[d], &local);
        if (d > 0)
            place *= fsp_axis_length(axis, coordinate) + 2 * axis->halo;
        place += axis->halo + local;
        rank = rank * axis->ranks + coordinate;
    }
    *offset = place;
    return array->spec.layout.replicated ? array->rank : (int)rank;
}

struct fsp_range {
    size_t begin, count;
};

/* The `part`th of `parts` nearly equal ranges that cover 0 to `count`. */
static inline struct fsp_range fsp_even_range(size_t count, size_t part, size_t parts)
{
    struct fsp_axis axis = fsp_axis_of(count, parts, 0);
    return (struct fsp_range){fsp_axis_global(&axis, part, 0), fsp_axis_length(&axis, part)};
}

/* The positions that this rank contributes to a reduction: all, or a share of a replicated array. */
static inline struct fsp_range fsp_array_counted(const farspan_array *array)
{
    if (array->spec.layout.replicated)
        return fsp_even_range(array->size, (size_t)array->rank, (size_t)array->ranks);
    return (struct fsp_range){0, array->local.count};
}

/* A memcpy() that makes no call for the commonest sizes. */
static inline void fsp_copy_element(void *dest, const void *src, size_t size)
{
    if (FSP_LIKELY(size == 8))
        memcpy(dest, src, 8);
    else if (size == 4)
        memcpy(dest, src, 4);
    else
        memcpy(dest, src, size);
}

#endif
