/* Coindexed access as gfortran 15 and later ask for it. The accessor runs here if it can, and else on the owner. */
#include "accessor.h"
#include "coarray/image/team.h"
#include "coarray/transfer/order.h"
#include "coarray/transfer/section.h"
#include "errand.h"
#include "scan.h"

#include <stdlib.h>

/* An image selector. */
struct selector {
    const struct fsp_caf_coarray *coarray;
    int image;
    int *stat;
    void *const *team;
    const int *team_number;
};

/* A dummy coarray's descriptor may start within the coarray. */
static inline size_t offset_of(const struct fsp_caf_coarray *coarray, const struct gfc_descriptor *shape)
{
    size_t offset = shape ? (uintptr_t)shape->data - (uintptr_t)coarray->base : 0;
    return offset < coarray->size ? offset : 0;
}

/* Where a coarray that holds no pointers is mapped, or NULL. */
static inline char *mapped_plain(const struct fsp_caf_coarray *coarray, int image)
{
    const struct fsp_caf_team *team = fsp_caf.team;
    if (!coarray || coarray->has_pointers || !fsp_caf_has_image(team, image))
        return NULL;
    return farspan_locate(team->ranks[image - 1], coarray->base, coarray->size);
}

/* A getter only computes a scalar's address, so this image's own copy serves to find it. */
static farspan_status get_plain_scalar(const struct fsp_caf_coarray *coarray, int rank, struct fsp_caf_access *access)
{
    void *room = access->scalar;
    fsp_caf_access_run(access);
    char *address = access->scalar;
    access->scalar = room;
    farspan_status status = fsp_caf_check_range(coarray, (size_t)(address - coarray->base), access->size);
    if (status == FARSPAN_OK)
        status = fsp_caf_order(rank, address, access->size, false);
    return status == FARSPAN_OK ? farspan_get(rank, room, address, access->size) : status;
}

static farspan_status perform_on(const struct fsp_caf_coarray *coarray, int rank, struct fsp_caf_access *access)
{
    bool own = rank == fsp_caf.rank;
    size_t offset = offset_of(coarray, access->shape);
    char *mapped = own ? coarray->base : farspan_locate(rank, coarray->base, coarray->size);
    access->derived = coarray->derived;
    if (mapped && (own || !coarray->has_pointers || fsp_caf_pointers_are_shared(rank, mapped, coarray->size))) {
        access->data = mapped + offset;
        if (coarray->has_pointers)
            return fsp_caf_access_run_guarded(access, rank, !own);
        fsp_caf_access_run(access);
        return FARSPAN_OK;
    }
    access->data = coarray->base + offset;
    if (coarray->has_pointers)
        return fsp_caf_errand_run(rank, access, true);
    if (access->action == FSP_CAF_READ && !access->array && !access->value_length && access->scalar)
        return get_plain_scalar(coarray, rank, access);
    /* Errands keep their order among themselves, but not with gets and atomics. */
    if (access->action == FSP_CAF_WRITE)
        fsp_caf_note_write(rank, coarray->base, coarray->size);
    return fsp_caf_errand_run(rank, access, access->action != FSP_CAF_WRITE);
}

/* An accessor takes its array to be contiguous, and apart from the coarray. */
static farspan_status perform_through_copy(const struct fsp_caf_coarray *coarray, int rank,
                                           struct fsp_caf_access *access, const struct fsp_caf_section *value)
{
    union gfc_any_descriptor copy = {.head = {.type = access->array->type}};
    struct gfc_descriptor *array = access->array;
    size_t extents[GFC_MAX_RANK], size = fsp_caf_section_count(value) * value->element.size;
    for (int d = 0; d < value->dimensions; d++)
        extents[d] = value->axes[d].count;
    gfc_set_shape(&copy.head, value->element.size, value->dimensions, extents);
    if (!(copy.head.data = malloc(size ? size : 1)))
        return fsp_caf_no_memory(size);
    access->array = &copy.head;
    farspan_status status = access->action == FSP_CAF_WRITE ? fsp_caf_gather(copy.head.data, value) : FARSPAN_OK;
    if (status == FARSPAN_OK)
        status = perform_on(coarray, rank, access);
    if (status == FARSPAN_OK && access->action == FSP_CAF_READ)
        status = fsp_caf_scatter(value, copy.head.data);
    access->array = array;
    free(copy.head.data);
    return status;
}

static farspan_status select_and_perform(struct selector selector, struct fsp_caf_access *access)
{
    int rank = 0;
    farspan_status status =
        fsp_caf_select_image(selector.image, selector.team, selector.team_number, selector.stat, &rank);
    if (status != FARSPAN_OK || (status = fsp_caf_check_range(selector.coarray, 0, 0)) != FARSPAN_OK)
        return status;
    if (access->array && access->array->data) {
        struct fsp_caf_section value;
        fsp_caf_section_of(access->array, 0, &value);
        if (!fsp_caf_section_is_contiguous(&value) || (rank == fsp_caf.rank && access->action == FSP_CAF_WRITE))
            return perform_through_copy(selector.coarray, rank, access, &value);
    }
    return perform_on(selector.coarray, rank, access);
}

/* Reports the outcome, and returns whether it was success. */
static __attribute__((noinline)) bool perform(struct selector selector, struct fsp_caf_access *access)
{
    void *room = access->scalar;
    farspan_status status = select_and_perform(selector, access);
    if (status == FARSPAN_ERR_MISMATCH) /* The accessor has already changed the component's bounds. */
        fsp_caf_die(FSP_CAF_PUT);
    if (status != FARSPAN_OK) {
        access->scalar = room;
        if (access->array && !access->array->data)
            gfc_set_shape(access->array, access->array->element_size, access->array->rank,
                          (const size_t[GFC_MAX_RANK]){0});
    }
    fsp_caf_finish_access(status, access->action == FSP_CAF_WRITE ? FSP_CAF_PUT : FSP_CAF_GET, selector.stat);
    return status == FARSPAN_OK;
}

static void read_vector(const struct fsp_caf_access *access, int accessor, struct gfc_descriptor *vector)
{
    if (access->vectors)
        fsp_caf_errand_vector(access->vectors, accessor, vector);
    else
        fsp_caf_read_vector(access, accessor, vector);
}

FSP_ENTRY void _gfortran_caf_get_from_remote(const struct fsp_caf_coarray *coarray, const struct gfc_descriptor *shape,
                                             const size_t *length, int image, size_t size, void **scalar,
                                             size_t *value_length, struct gfc_descriptor *array, bool may_allocate,
                                             int accessor, void *subscripts, size_t subscripts_size, int *stat,
                                             void *const *team, const int *team_number)
{
    (void)may_allocate; /* The array has no memory then. */
    if (fsp_caf_access_of_token(coarray)) {
        read_vector(fsp_caf_access_of_token(coarray), accessor, array);
        return;
    }
    struct fsp_caf_access access = {.action = FSP_CAF_READ,
                                    .accessor = accessor,
                                    .subscripts = subscripts,
                                    .subscripts_size = subscripts_size,
                                    .shape = shape,
                                    .length = length,
                                    .array = array,
                                    .scalar = array ? NULL : *scalar,
                                    .size = size,
                                    .value_length = value_length};
    if (!array && !stat && !team && !team_number && (access.data = mapped_plain(coarray, image))) {
        access.data += offset_of(coarray, shape);
        fsp_caf_access_run(&access);
    } else {
        perform((struct selector){coarray, image, stat, team, team_number}, &access);
    }
    if (!array)
        *scalar = access.scalar;
}

FSP_ENTRY void _gfortran_caf_send_to_remote(const struct fsp_caf_coarray *coarray, const struct gfc_descriptor *shape,
                                            const size_t *length, int image, size_t size, void *scalar,
                                            size_t *value_length, struct gfc_descriptor *array, int accessor,
                                            void *subscripts, size_t subscripts_size, int *stat, void *const *team,
                                            const int *team_number)
{
    struct fsp_caf_access access = {.action = FSP_CAF_WRITE,
                                    .accessor = accessor,
                                    .subscripts = subscripts,
                                    .subscripts_size = subscripts_size,
                                    .shape = shape,
                                    .length = length,
                                    .array = array,
                                    .scalar = scalar,
                                    .size = size,
                                    .value_length = value_length};
    if (!array && !stat && !team && !team_number && (access.data = mapped_plain(coarray, image))) {
        access.data += offset_of(coarray, shape);
        access.derived = coarray->derived;
        fsp_caf_access_run(&access);
    } else {
        perform((struct selector){coarray, image, stat, team, team_number}, &access);
    }
}

FSP_ENTRY void _gfortran_caf_transfer_between_remotes(
    const struct fsp_caf_coarray *dest, const struct gfc_descriptor *dest_shape, const size_t *dest_length,
    int dest_image, int setter, void *dest_subscripts, size_t dest_subscripts_size, const struct fsp_caf_coarray *src,
    const struct gfc_descriptor *src_shape, const size_t *src_length, int src_image, int getter, void *src_subscripts,
    size_t src_subscripts_size, size_t size, bool is_scalar, int *dest_stat, int *src_stat, void *const *dest_team,
    const int *dest_team_number, void *const *src_team, const int *src_team_number)
{
    union gfc_any_descriptor array = {0};
    size_t value_length = src_length ? *src_length : 0;
    struct fsp_caf_access access = {.action = FSP_CAF_READ,
                                    .accessor = getter,
                                    .subscripts = src_subscripts,
                                    .subscripts_size = src_subscripts_size,
                                    .shape = src_shape,
                                    .length = src_length,
                                    .array = is_scalar ? NULL : &array.head,
                                    .size = size,
                                    .value_length = src_length ? &value_length : NULL};
    if (perform((struct selector){src, src_image, src_stat, src_team, src_team_number}, &access)) {
        access.action = FSP_CAF_WRITE;
        access.accessor = setter;
        access.subscripts = dest_subscripts;
        access.subscripts_size = dest_subscripts_size;
        access.shape = dest_shape;
        access.length = dest_length;
        perform((struct selector){dest, dest_image, dest_stat, dest_team, dest_team_number}, &access);
    }
    free(array.head.data);
}

FSP_ENTRY int32_t _gfortran_caf_is_present_on_remote(const struct fsp_caf_coarray *coarray, int image, int accessor,
                                                     void *subscripts, size_t subscripts_size)
{
    if (!coarray)
        return false;
    /* The compiler passes no descriptor, though the accessor may want one. */
    const struct gfc_descriptor *bounds = fsp_caf_bounds(coarray);
    struct fsp_caf_access access = {.action = FSP_CAF_TEST,
                                    .accessor = accessor,
                                    .subscripts = subscripts,
                                    .subscripts_size = subscripts_size,
                                    .shape = bounds && bounds->rank > 0 ? bounds : NULL,
                                    .by_pointer = bounds || coarray->size <= coarray->element_size};
    perform((struct selector){.coarray = coarray, .image = image}, &access);
    return access.present;
}
