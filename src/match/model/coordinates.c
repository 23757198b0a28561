/* Finds a detector's coordinates without unrolling. As in Stim, its first declaration counts. */
#include "match/model/model.h"

struct query {
    const farspan_model *model;
    size_t first_axis, axes;
    double *coordinates;
    size_t dimensions; /* Of the declaration found. */
    uint64_t steps;
};

/* Adds `factor` times a stored vector to the coordinates that were asked for. */
static void add_vector(struct query *query, uint32_t vector, size_t dimensions, double factor)
{
    if (dimensions > query->dimensions)
        dimensions = query->dimensions;
    for (size_t k = 0; k < query->axes && query->first_axis + k < dimensions; k++)
        query->coordinates[k] += factor * query->model->coordinates.data[vector + query->first_axis + k];
}

static const struct fsp_declaration *own_declaration(const farspan_model *model, const struct fsp_repeat *block,
                                                     uint64_t detector)
{
    size_t low = block->first_declaration, end = low + block->declaration_count;
    for (size_t high = end; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (model->declarations.data[middle].detector < detector)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && model->declarations.data[low].detector == detector ? &model->declarations.data[low] : NULL;
}

static bool search_iteration(struct query *query, const struct fsp_repeat *block, uint64_t detector);

/* `detector` is relative to the parent. */
static bool search_block(struct query *query, const struct fsp_repeat *block, uint64_t detector)
{
    if (detector >= fsp_repeat_end(block, block->declared_high))
        return false;
    detector -= block->offset;
    uint64_t count = block->shift ? block->count : 1;
    uint64_t turn = detector < block->declared_high ? 0 : (detector - block->declared_high) / block->shift + 1;
    for (; turn < count && turn * block->shift + block->declared_low <= detector; turn++) {
        if (search_iteration(query, block, detector - turn * block->shift)) {
            add_vector(query, block->origin, block->origin_dimensions, 1);
            add_vector(query, block->step, block->step_dimensions, (double)turn);
            return true;
        }
    }
    return false;
}

static bool search_iteration(struct query *query, const struct fsp_repeat *block, uint64_t detector)
{
    const farspan_model *model = query->model;
    const struct fsp_declaration *own = own_declaration(model, block, detector);
    const uint32_t *children = FSP_VEC_FROM(model->children, block->first_child);
    uint32_t low = 0;
    for (uint32_t high = block->child_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (model->blocks.data[children[middle]].declared_so_far <= detector)
            low = middle + 1;
        else
            high = middle;
    }
    query->steps++;
    for (; low < block->child_count; low++, query->steps++) {
        const struct fsp_repeat *child = &model->blocks.data[children[low]];
        if (child->offset > detector || (own && own->order < child->order))
            break;
        if (search_block(query, child, detector))
            return true;
    }
    if (!own)
        return false;
    query->dimensions = own->dimensions;
    for (size_t k = 0; k < query->axes && query->first_axis + k < own->dimensions; k++)
        query->coordinates[k] = model->coordinates.data[own->coordinates + query->first_axis + k];
    return true;
}

size_t fsp_model_locate(const farspan_model *model, uint64_t detector, size_t first_axis, size_t axes,
                        double *coordinates, uint64_t *steps)
{
    struct query query = {.model = model, .first_axis = first_axis, .axes = axes, .coordinates = coordinates};
    search_iteration(&query, &model->blocks.data[0], detector);
    *steps += query.steps;
    return query.dimensions;
}

size_t farspan_model_coordinates(const farspan_model *model, uint64_t detector, size_t capacity, double *coordinates)
{
    uint64_t steps = 0;
    return model ? fsp_model_locate(model, detector, 0, coordinates ? capacity : 0, coordinates, &steps) : 0;
}
