#include "array/patch.h"

struct walk {
    const farspan_array *array;
    const struct fsp_patch *patch;
    enum fsp_direction direction;
    fsp_piece_fn *visit;
    void *context;
    struct fsp_segment segments[FSP_DIMS];
};

static void repeat(const struct walk *walk, struct fsp_section *section, size_t count, ptrdiff_t in_part,
                   ptrdiff_t in_buffer)
{
    if (walk->direction == FSP_PUT)
        fsp_section_repeat(section, count, in_part, in_buffer);
    else
        fsp_section_repeat(section, count, in_buffer, in_part);
}

static farspan_status visit_piece(const struct walk *walk, int rank)
{
    const farspan_array *array = walk->array;
    size_t origin;
    farspan_array_view part = fsp_array_geometry(array, rank, &origin);
    struct fsp_piece piece = {rank, origin * array->element, walk->patch->buffer, {.block = array->element}};
    for (int d = array->ndims - 1; d >= 0; d--) {
        const struct fsp_segment *segment = &walk->segments[d];
        ptrdiff_t in_part = part.strides[d] * (ptrdiff_t)array->element;
        ptrdiff_t in_buffer = walk->patch->strides[d] * (ptrdiff_t)array->element;
        piece.offset += segment->local * (size_t)in_part;
        piece.buffer += (ptrdiff_t)(segment->first - walk->patch->start[d]) * in_buffer;
        repeat(walk, &piece.section, segment->length, in_part, in_buffer);
        repeat(walk, &piece.section, segment->repeats, in_part * (ptrdiff_t)segment->length,
               in_buffer * (ptrdiff_t)segment->period);
    }
    if (!array->spec.layout.replicated)
        return walk->visit(walk->context, array, &piece);
    farspan_status status = FARSPAN_OK;
    int copies = walk->direction == FSP_PUT ? array->ranks : 1;
    for (int copy = 0; copy < copies && status == FARSPAN_OK; copy++) {
        piece.rank = (array->rank + copy) % array->ranks;
        status = walk->visit(walk->context, array, &piece);
    }
    return status;
}

/* `rank` has the coordinates of the dimensions before `d`. */
static farspan_status visit_from(struct walk *walk, int d, size_t rank)
{
    if (d == walk->array->ndims || d == FSP_DIMS) /* The second is for the compiler. */
        return visit_piece(walk, (int)rank);
    const struct fsp_axis *axis = &walk->array->axes[d];
    size_t begin = walk->patch->start[d], end = begin + walk->patch->shape[d];
    farspan_status status = FARSPAN_OK;
    for (size_t number = 0; status == FARSPAN_OK && fsp_axis_segment(axis, begin, end, number, &walk->segments[d]);
         number++)
        status = visit_from(walk, d + 1, rank * axis->ranks + walk->segments[d].coordinate);
    return status;
}

farspan_status fsp_patch_visit(const farspan_array *array, const struct fsp_patch *patch, enum fsp_direction direction,
                               fsp_piece_fn *visit, void *context)
{
    struct walk walk = {.array = array, .patch = patch, .direction = direction, .visit = visit, .context = context};
    return visit_from(&walk, 0, 0);
}

static farspan_status move_piece(void *direction, const farspan_array *array, const struct fsp_piece *piece)
{
    if (*(enum fsp_direction *)direction == FSP_PUT)
        return fsp_store_put(&array->store, piece->rank, piece->offset, piece->buffer, &piece->section);
    return fsp_store_get(&array->store, piece->rank, piece->offset, piece->buffer, &piece->section);
}

farspan_status fsp_patch_move(const farspan_array *array, const struct fsp_patch *patch, enum fsp_direction direction)
{
    return fsp_store_flush(&array->store, fsp_patch_visit(array, patch, direction, move_piece, &direction));
}

/* Sets `patch` to the largest that starts a range, and returns its size. A range is at most 2 * ndims - 1 of those. */
static size_t leading_patch(const farspan_array *array, struct fsp_range range, bool fortran, struct fsp_patch *patch)
{
    size_t size = 1, stride = 1;
    for (int level = 0; level < array->ndims; level++) {
        int d = fortran ? level : array->ndims - 1 - level;
        size_t extent = array->axes[d].extent;
        patch->start[d] = range.begin / stride % extent;
        patch->strides[d] = (ptrdiff_t)stride;
        bool faster_ones_whole = size == stride;
        patch->shape[d] = faster_ones_whole ? fsp_min(extent - patch->start[d], fsp_max(range.count / stride, 1)) : 1;
        size *= patch->shape[d];
        stride *= extent;
    }
    return size;
}

farspan_status fsp_flat_move(const farspan_array *array, struct fsp_range range, bool fortran, void *buffer,
                             enum fsp_direction direction)
{
    struct fsp_patch patch = {.buffer = buffer};
    farspan_status status = FARSPAN_OK;
    while (range.count > 0 && status == FARSPAN_OK) {
        size_t size = leading_patch(array, range, fortran, &patch);
        status = fsp_patch_visit(array, &patch, direction, move_piece, &direction);
        patch.buffer += size * array->element;
        range = (struct fsp_range){range.begin + size, range.count - size};
    }
    return fsp_store_flush(&array->store, status);
}
