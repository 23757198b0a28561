/* The solver's memory: its ground, its seeds, and how events and groups come onto it. */
#include "match/blossom/solver.h"

#include <stdlib.h>

#include "match/blossom/kernels.h"
#include "match/support/bits.h"

#define SPARE_GROUND 4096 /* Room for a fusion to spread before its ground must move. */

void fsp_solver_reset(struct fsp_solver *solver, const farspan_graph *graph)
{
    solver->kernels = fsp_kernels_best();
    solver->sieve.valid = false;
    fsp_terrain_reset(&solver->terrain, graph);
    FSP_RESERVE(solver->regions, 1);
    FSP_RESERVE(solver->cells, 1);
    fsp_solver_reserve_seeds(solver, 0);
}

void fsp_solver_release(struct fsp_solver *solver)
{
    fsp_terrain_release(&solver->terrain);
    void *arrays[] = {solver->ground.occupant, solver->sieve.flip.at, solver->sieve.keep.at, solver->seeds.row,
                      solver->found.at,        solver->regions.at,    solver->cells.at,      solver->roots.at,
                      solver->queue.at,        solver->members.at,    solver->unscanned.at,  solver->scratch.at,
                      solver->links.at};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
}

void fsp_solver_reserve_seeds(struct fsp_solver *solver, size_t count)
{
    struct fsp_seeds *seeds = &solver->seeds, old = *seeds;
    solver->found.count = solver->found.at ? old.count + 1 : 0;
    FSP_RESERVE(solver->found, count + 1);
    seeds->position = solver->found.at;
    seeds->position[0] = 0;
    if (count < old.capacity)
        return;
    seeds->row = fsp_array_grow(NULL, 0, count + 1, 4 * sizeof(uint32_t), &seeds->capacity);
    seeds->partner = seeds->row + seeds->capacity;
    seeds->mask = seeds->partner + seeds->capacity;
    seeds->radius = (int32_t *)(seeds->mask + seeds->capacity);
    if (old.row) {
        size_t bytes = FSP_MIN((size_t)old.count + 1, old.capacity) * sizeof(uint32_t);
        memcpy(seeds->row, old.row, bytes);
        memcpy(seeds->partner, old.partner, bytes);
        memcpy(seeds->mask, old.mask, bytes);
        memcpy(seeds->radius, old.radius, bytes);
        free(old.row);
    }
    seeds->partner[0] = 0;
}

/* New memory for `range`, with no bit set. The occupants come first in it, then the bits between their margins. */
static struct fsp_ground new_ground(struct fsp_range range, size_t old_capacity)
{
    size_t wanted = range.high - range.low, bytes = 0;
    if (wanted > FSP_MAX_GROUND)
        fsp_raise(farspan_fail(FARSPAN_ERR_LIMIT, "decode: %zu detectors are in play at once, and the limit is %u",
                               wanted, FSP_MAX_GROUND));
    size_t capacity = (FSP_MAX(wanted, FSP_MIN(2 * old_capacity, FSP_MAX_GROUND)) + 511) / 512 * 512;
    size_t bit_bytes = capacity / 8 + (size_t)3 * FSP_GROUND_MARGIN;
    uint32_t *occupant = fsp_array_grow(NULL, 0, capacity * sizeof *occupant + bit_bytes, 1, &bytes);
    uint8_t *bits = memset(occupant + capacity, 0, bit_bytes);
    return (struct fsp_ground){range, bits + FSP_GROUND_MARGIN, occupant, capacity};
}

/* Lays the ground over `range`. Its bits are left as they were. */
static void place_ground(struct fsp_ground *ground, struct fsp_range range)
{
    range.low -= range.low % 8;
    if (range.high - range.low > ground->capacity || !ground->occupant) {
        struct fsp_ground grown = new_ground(range, ground->capacity);
        free(ground->occupant);
        *ground = grown;
    }
    ground->range = range;
}

static size_t bytes_of(struct fsp_range range)
{
    return ((size_t)range.high - range.low + 7) / 8;
}

void fsp_solver_cover(struct fsp_solver *solver, struct fsp_range range)
{
    struct fsp_ground *ground = &solver->ground, old = *ground;
    if (range.low >= old.range.low && range.high <= old.range.high)
        return;
    range = fsp_range_hull(range, old.range);
    struct fsp_range walls = {solver->walls.low - solver->walls.low % 8, solver->walls.high};
    range = fsp_range_pad(range, (range.high - range.low) / 2, walls);
    range.low -= range.low % 8;
    if (range.high - range.low > old.capacity)
        *ground = new_ground(range, old.capacity);
    ground->range = range;
    size_t shift = old.range.low - range.low, kept = bytes_of(old.range);
    memmove(ground->occupant + shift, old.occupant, (old.range.high - old.range.low) * sizeof *old.occupant);
    memmove(ground->taken + shift / 8, old.taken, kept);
    memset(ground->taken, 0, shift / 8);
    memset(ground->taken + shift / 8 + kept, 0, bytes_of(range) - shift / 8 - kept);
    if (ground->occupant != old.occupant)
        free(old.occupant);
}

static void start(struct fsp_solver *solver, struct fsp_range walls, struct fsp_range known)
{
    solver->walls = walls;
    solver->known = known;
    solver->seeds.count = 0;
    solver->regions.count = solver->cells.count = 1;
    solver->spare_region = solver->spare_cell = 0;
    solver->roots.count = 0;
    solver->now = solver->weight = 0;
    solver->mask = 0;
    if (solver->terrain.patch)
        fsp_terrain_use_patch(&solver->terrain, solver->terrain.patch);
}

void fsp_solver_start_empty(struct fsp_solver *solver, struct fsp_range walls, struct fsp_range known)
{
    start(solver, walls, known);
    solver->sieve.valid = false;
    place_ground(&solver->ground, fsp_range_pad(known, SPARE_GROUND, walls));
    memset(solver->ground.taken, 0, bytes_of(solver->ground.range));
}

static void prepare_part(struct fsp_solver *solver, struct fsp_range range, bool all_events)
{
    const farspan_graph *graph = solver->terrain.graph;
    struct fsp_sieve *sieve = &solver->sieve;
    sieve->valid = false;
    place_ground(&solver->ground, range);
    size_t first = range.low % 8, end = first + (range.high - range.low), words = (end + 63) / 64;
    solver->found.count = 0;
    FSP_RESERVE(solver->found, end + FSP_FOUND_SLACK);
    solver->seeds.position = solver->found.at;
    solver->seeds.position[0] = 0;
    FSP_RESERVE(sieve->flip, words + 1);
    FSP_RESERVE(sieve->keep, words + 1);
    memset(sieve->flip.at, 0, (words + 1) * sizeof(uint64_t));
    memset(sieve->keep.at, 0xff, (words + 1) * sizeof(uint64_t));
    if (graph->flip)
        fsp_terrain_slot_bits(graph, graph->flip, range, (uint8_t *)sieve->flip.at, first);
    if (graph->live && !all_events)
        fsp_terrain_slot_bits(graph, graph->live, range, (uint8_t *)sieve->keep.at, first);
    sieve->keep.at[0] &= UINT64_MAX << first;
    sieve->keep.at[end / 64] &= (UINT64_C(1) << end % 64) - 1;
    sieve->range = range;
    sieve->all_events = all_events;
    sieve->words = words;
    sieve->valid = true;
}

void fsp_solver_start_part(struct fsp_solver *solver, struct fsp_range range, const uint8_t *bits, bool all_events)
{
    const struct fsp_sieve *sieve = &solver->sieve;
    start(solver, range, range);
    if (!sieve->valid || sieve->range.low != range.low || sieve->range.high != range.high ||
        sieve->all_events != all_events)
        prepare_part(solver, range, all_events);
    solver->kernels->prepass(solver, bits);
}

uint64_t fsp_solver_add_pair(struct fsp_solver *solver, struct fsp_edge edge)
{
    struct fsp_terrain *terrain = &solver->terrain;
    struct fsp_seeds *seeds = &solver->seeds;
    fsp_solver_reserve_seeds(solver, (size_t)seeds->count + 2);
    uint32_t low = ++seeds->count, high = edge.low == edge.high ? low : ++seeds->count;
    uint32_t row = fsp_terrain_row(terrain, edge.low);
    uint32_t lane = fsp_terrain_lane(terrain, row, (int32_t)(edge.high - edge.low));
    int32_t weight = fsp_terrain_weight(terrain, row, lane);
    seeds->row[high] = fsp_terrain_row(terrain, edge.high);
    seeds->row[low] = row;
    seeds->position[low] = edge.low;
    seeds->position[high] = edge.high;
    seeds->partner[low] = high;
    seeds->partner[high] = low;
    seeds->mask[low] = seeds->mask[high] = terrain->rows[row].masks + lane;
    seeds->radius[low] = seeds->radius[high] = low == high ? weight : weight / 2;
    fsp_ground_take(&solver->ground, edge.low, low);
    fsp_ground_take(&solver->ground, edge.high, high);
    solver->mask ^= terrain->masks[seeds->mask[low]];
    return terrain->masks[seeds->mask[low]];
}

uint32_t fsp_solver_add_event(struct fsp_solver *solver, uint32_t position, uint32_t row, int64_t radius)
{
    uint32_t event = (uint32_t)solver->regions.count, cell = (uint32_t)solver->cells.count;
    *FSP_PUSH(solver->cells) = (struct fsp_cell){.position = position, .row = row, .event = event};
    struct fsp_region *region = FSP_PUSH(solver->regions);
    region->radius = radius;
    region->label = region->top = region->first = region->last = event;
    region->slope = 0;
    region->terminal = true;
    region->touched = region->marked = false;
    region->parent = region->child = region->next = 0;
    region->size = 1;
    region->cell = cell;
    region->match = (struct fsp_link){event, FSP_UNMATCHED, 0};
    *fsp_ground_occupant(&solver->ground, position) = cell | FSP_CELL_FLAG;
    return event;
}

uint32_t fsp_solver_open_pair(struct fsp_solver *solver, uint32_t seed)
{
    struct fsp_seeds *seeds = &solver->seeds;
    uint32_t partner = seeds->partner[seed];
    uint64_t mask = solver->terrain.masks[seeds->mask[seed]];
    solver->mask ^= mask;
    seeds->partner[seed] = seeds->partner[partner] = 0;
    uint32_t event = fsp_solver_add_event(solver, seeds->position[seed], seeds->row[seed], seeds->radius[seed]);
    uint32_t mate = FSP_TO_BOUNDARY;
    if (partner != seed) {
        mate = fsp_solver_add_event(solver, seeds->position[partner], seeds->row[partner], seeds->radius[partner]);
        solver->regions.at[mate].match = (struct fsp_link){mate, event, mask};
        solver->regions.at[mate].terminal = solver->regions.at[event].terminal = false;
    }
    solver->regions.at[event].match = (struct fsp_link){event, mate, mask};
    return solver->regions.at[event].cell;
}

/* Breadth first, and a node is taken again whenever a deeper cell reaches it. No other group can be in the way. */
void fsp_solver_refill(struct fsp_solver *solver, uint32_t top)
{
    const struct fsp_terrain *terrain = &solver->terrain;
    solver->scratch.count = 0;
    FSP_EACH_EVENT(event, solver, top)
    *FSP_PUSH(solver->scratch) = solver->regions.at[event].cell;
    for (size_t k = 0; k < solver->scratch.count; k++) {
        uint32_t cell = solver->scratch.at[k], row = solver->cells.at[cell].row;
        int64_t depth = fsp_cell_depth(solver, cell);
        if (depth <= terrain->rows[row].lightest || !fsp_cell_stands(solver, cell))
            continue;
        for (uint32_t lane = 0; lane < terrain->rows[row].degree; lane++) {
            int32_t delta = fsp_terrain_delta(terrain, row, lane);
            int64_t left = depth - fsp_terrain_weight(terrain, row, lane);
            uint32_t far = solver->cells.at[cell].position + (uint32_t)delta;
            if (delta == 0 || left <= 0)
                continue;
            if (fsp_ground_taken(&solver->ground, far) &&
                fsp_cell_depth(solver, *fsp_ground_occupant(&solver->ground, far) & ~FSP_CELL_FLAG) >= left)
                continue;
            uint32_t reached = fsp_solver_extend(solver, cell, lane);
            *FSP_PUSH(solver->scratch) = reached;
        }
    }
}
