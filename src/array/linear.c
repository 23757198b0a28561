#include "array/linear.h"

#include "array/patch.h"
#include "array/work.h"

#include <stdlib.h>

/* Whether each part is a range of flat indices: one dimension is in blocks, with nothing but extents of 1 before it. */
static bool parts_are_ranges(const farspan_array *array)
{
    size_t before = 1, divided = 0;
    for (int d = 0; d < array->ndims; d++) {
        const struct fsp_axis *axis = &array->axes[d];
        if (axis->ranks > 1 && (axis->cycle || before > 1 || divided++))
            return false;
        before *= axis->extent;
    }
    return !array->spec.layout.replicated || array->ranks == 1;
}

struct fsp_range fsp_line_range(const farspan_array *array, int rank)
{
    if (!parts_are_ranges(array))
        return fsp_even_range(array->size, (size_t)rank, (size_t)array->ranks);
    size_t origin, flat = 0;
    farspan_array_view part = fsp_array_geometry(array, rank, &origin);
    for (int d = 0; d < array->ndims; d++)
        flat = flat * array->axes[d].extent + part.offset[d];
    return (struct fsp_range){fsp_min(flat, array->size), part.count};
}

bool fsp_line_is_in_place(const farspan_array *array, struct fsp_range range)
{
    struct fsp_range own = fsp_line_range(array, array->rank);
    return parts_are_ranges(array) && array->stretch == array->local.count && own.count > 0 &&
           own.begin == range.begin && own.count == range.count;
}

struct fsp_line fsp_line_open(const char *call, const farspan_array *array, struct fsp_range range,
                              farspan_status *status)
{
    bool in_place = fsp_line_is_in_place(array, range);
    char *data = in_place ? array->local.data : fsp_work_allocate(call, range.count, array->element, status);
    return (struct fsp_line){array, range, data, !in_place};
}

static farspan_status move(const struct fsp_line *line, enum fsp_direction direction, farspan_status status)
{
    if (status != FARSPAN_OK || !line->copied)
        return status;
    return fsp_flat_move(line->array, line->range, false, line->data, direction);
}

farspan_status fsp_line_read(const struct fsp_line *line, farspan_status status)
{
    return move(line, FSP_GET, status);
}

farspan_status fsp_line_write(const struct fsp_line *line, farspan_status status)
{
    return move(line, FSP_PUT, status);
}

void fsp_line_close(struct fsp_line *line)
{
    if (line->copied)
        free(line->data);
}
