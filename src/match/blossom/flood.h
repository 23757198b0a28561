/* Growing one tree over the graph. Each kernels_*.c includes it after defining taken_lanes() and inner_lanes().
 *
 * A cell is scanned once each time that it starts to grow. That queues a collision for each neighbour in another
 * region, and one arrival that walks through its other lanes, lightest first. Nothing is queued past the earliest
 * known finish, and most trees know theirs after a scan or two. */
#ifndef FSP_MATCH_FLOOD_H
#define FSP_MATCH_FLOOD_H

#include "match/blossom/tree.h"

#define LANE_BITS 0xffffU

/* When the cell's depth was, or would have been, 0. */
static inline int64_t cell_birth(const struct fsp_solver *solver, const struct fsp_cell *cell)
{
    return cell->distance - solver->regions.at[cell->event].radius;
}

static inline void finish_by(struct fsp_solver *solver, int64_t time, struct fsp_link link)
{
    solver->finish = time;
    solver->last = link;
}

/* For a cell with a neighbour outside `known`: loads what lies there, or takes the wall as a way to finish. */
static void look_outside(struct fsp_solver *solver, struct fsp_cell cell)
{
    const struct fsp_terrain *terrain = &solver->terrain;
    struct fsp_range wanted = fsp_range_hull(solver->known, (struct fsp_range){cell.position, cell.position + 1});
    for (uint32_t lane = 0; lane < terrain->rows[cell.row].degree; lane++) {
        uint32_t far = cell.position + (uint32_t)fsp_terrain_delta(terrain, cell.row, lane);
        int64_t time = cell_birth(solver, &cell) + fsp_terrain_weight(terrain, cell.row, lane) / 2;
        if (fsp_range_holds(solver->walls, far))
            wanted = fsp_range_hull(wanted, (struct fsp_range){far, far + 1});
        else if (time < solver->finish)
            finish_by(solver, time, (struct fsp_link){cell.event, FSP_TO_WALL, far});
    }
    if (wanted.low < solver->known.low || wanted.high > solver->known.high)
        solver->widen(solver->widen_context, wanted);
}

/* As inner_lanes() and taken_lanes(), without the lanes that cross a wall. */
static unsigned walled_lanes(const struct fsp_solver *solver, const struct fsp_block *block, uint32_t position,
                             unsigned *taken)
{
    unsigned inner = 0;
    *taken = 0;
    for (int lane = 0; lane < FSP_LANES; lane++) {
        uint32_t far = position + (uint32_t)block->delta[lane];
        bool inside = far != position && fsp_range_holds(solver->walls, far);
        inner |= (unsigned)inside << lane;
        *taken |= (unsigned)fsp_ground_taken(&solver->ground, inside ? far : position) << lane;
    }
    return inner;
}

static inline void scan(struct fsp_solver *solver, uint32_t index)
{
    const struct fsp_terrain *terrain = &solver->terrain;
    const struct fsp_cell cell = solver->cells.at[index];
    const struct fsp_row *row = &terrain->rows[cell.row];
    bool near_edge = cell.position + (uint32_t)row->low < solver->known.low ||
                     cell.position + (uint32_t)row->high >= solver->known.high;
    if (FSP_UNLIKELY(near_edge)) {
        look_outside(solver, cell);
        row = &terrain->rows[cell.row];
    }
    int64_t birth = cell_birth(solver, &cell);
    uint32_t label = solver->regions.at[cell.event].label;
    if (row->boundary != FSP_NO_EDGE && birth + row->boundary < solver->finish) {
        uint64_t mask = fsp_terrain_mask(terrain, cell.row, fsp_terrain_lane(terrain, cell.row, 0));
        finish_by(solver, birth + row->boundary, (struct fsp_link){cell.event, FSP_TO_BOUNDARY, cell.mask ^ mask});
    }

    for (uint32_t first = 0; first < row->degree; first += FSP_LANES) {
        const struct fsp_block *block = fsp_terrain_block(terrain, cell.row, first);
        uint32_t offset = cell.position - solver->ground.range.low;
        unsigned open, taken;
        if (FSP_UNLIKELY(near_edge)) {
            open = walled_lanes(solver, block, cell.position, &taken);
        } else {
            open = inner_lanes(block);
            taken = taken_lanes(block, solver->ground.taken, offset, terrain->graph->reach);
        }
        for (taken &= open; taken; taken &= taken - 1) {
            unsigned lane = (unsigned)__builtin_ctz(taken);
            uint32_t occupant = solver->ground.occupant[offset + (uint32_t)block->delta[lane]];
            int64_t time = birth + block->weight[lane];
            if (!(occupant & FSP_CELL_FLAG)) {
                if (time - solver->seeds.radius[occupant] >= solver->finish)
                    continue;
                occupant = fsp_solver_open_pair(solver, occupant);
            }
            const struct fsp_cell *other = &solver->cells.at[occupant & ~FSP_CELL_FLAG];
            const struct fsp_region *event = &solver->regions.at[other->event];
            int64_t depth = event->radius - other->distance;
            time -= depth;
            if (event->slope > 0) {
                open &= ~(1U << lane);
                if (event->label != label) /* The radii in one tree are all odd or all even, so this is whole. */
                    fsp_tree_expect(solver, time / 2, FSP_COLLISION, index, first + lane);
            } else if (event->slope == 0 && depth >= 0 && time < solver->finish) {
                uint64_t mask = cell.mask ^ other->mask ^ terrain->masks[row->masks + first + lane];
                if (event->terminal)
                    finish_by(solver, time, (struct fsp_link){cell.event, other->event, mask});
                else
                    fsp_tree_expect(solver, time, FSP_COLLISION, index, first + lane);
            }
        }
        if (open)
            fsp_tree_expect(solver, birth + block->weight[__builtin_ctz(open)], FSP_ARRIVAL, index,
                            first / FSP_LANES << 16 | open);
    }
}

/* True if a cell that has just got to the node may have it. An event never loses its own node. */
static inline bool node_is_free(const struct fsp_solver *solver, uint32_t position)
{
    if (!fsp_ground_taken(&solver->ground, position))
        return true;
    uint32_t cell = *fsp_ground_occupant(&solver->ground, position) & ~FSP_CELL_FLAG;
    const struct fsp_region *event = &solver->regions.at[solver->cells.at[cell].event];
    return event->slope < 0 ? event->cell != cell
                            : event->radius + event->slope * solver->now < solver->cells.at[cell].distance;
}

static inline void arrive(struct fsp_solver *solver, uint32_t index, uint32_t detail)
{
    const struct fsp_cell *cell = &solver->cells.at[index];
    uint32_t first = (detail >> 16) * FSP_LANES, lane = (uint32_t)__builtin_ctz(detail);
    const struct fsp_block *block = fsp_terrain_block(&solver->terrain, cell->row, first);
    uint32_t far = cell->position + (uint32_t)block->delta[lane];
    detail &= detail - 1;
    if (detail & LANE_BITS)
        fsp_tree_expect(solver, cell_birth(solver, cell) + block->weight[__builtin_ctz(detail)], FSP_ARRIVAL, index,
                        detail);
    if (node_is_free(solver, far)) {
        uint32_t reached = fsp_solver_extend(solver, index, first + lane);
        *FSP_PUSH(solver->unscanned) = reached;
    }
}

static inline void collide(struct fsp_solver *solver, uint32_t index, uint32_t lane)
{
    const struct fsp_terrain *terrain = &solver->terrain;
    const struct fsp_cell *cell = &solver->cells.at[index];
    uint32_t far = cell->position + (uint32_t)fsp_terrain_delta(terrain, cell->row, lane);
    if (!fsp_ground_taken(&solver->ground, far))
        return;
    uint32_t other_index = *fsp_ground_occupant(&solver->ground, far) & ~FSP_CELL_FLAG;
    const struct fsp_cell *other = &solver->cells.at[other_index];
    const struct fsp_region *event = &solver->regions.at[other->event];
    int64_t gap = fsp_terrain_weight(terrain, cell->row, lane) - fsp_cell_depth(solver, index) -
                  fsp_cell_depth(solver, other_index);
    if (gap != 0 || event->slope < 0 || event->label == solver->regions.at[cell->event].label)
        return;
    uint64_t mask = cell->mask ^ other->mask ^ fsp_terrain_mask(terrain, cell->row, lane);
    fsp_tree_collide(solver, (struct fsp_link){cell->event, other->event, mask});
}

static bool grow(struct fsp_solver *solver, uint32_t root)
{
    fsp_tree_plant(solver, root);
    for (;;) {
        while (solver->unscanned.count > 0 && solver->now < solver->finish)
            scan(solver, solver->unscanned.at[--solver->unscanned.count]);
        if (solver->queue.count == 0 || solver->queue.at[0].key >> 2 >= solver->finish)
            break;
        struct fsp_entry entry = fsp_queue_pop(&solver->queue);
        solver->now = entry.key >> 2;
        if ((entry.key & 3) == FSP_ARRIVAL)
            arrive(solver, entry.subject, entry.detail);
        else if ((entry.key & 3) == FSP_COLLISION)
            collide(solver, entry.subject, entry.detail);
        else
            fsp_tree_vanish(solver, entry.subject);
    }
    if (solver->finish == FSP_NEVER)
        return false;
    fsp_tree_finish(solver);
    return true;
}

#endif
