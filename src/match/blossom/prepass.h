/* The pre-pass. Each kernels_*.c includes it after defining list_bits() and taken_lanes().
 *
 * An event gets the radius that reaches halfway to its nearest adjacent event, or to the boundary, but no further than
 * its lightest edge. Such balls hold no other node and cannot overlap. Two events that both get halfway to each other
 * are settled, and so is one that gets to the boundary. */
#ifndef FSP_MATCH_PREPASS_H
#define FSP_MATCH_PREPASS_H

#include "match/blossom/kernels.h"
#include "match/support/bits.h"

static inline uint32_t find_events(struct fsp_solver *solver, const uint8_t *bits)
{
    const uint64_t *flip = solver->sieve.flip.at, *keep = solver->sieve.keep.at;
    uint8_t *taken = solver->ground.taken;
    uint32_t *first = solver->found.at + 1, *out = first, base = solver->ground.range.low;
    for (size_t k = 0, words = solver->sieve.words; k < words; k++, base += 64) {
        uint64_t word = (fsp_load_word(bits + 8 * k) ^ flip[k]) & keep[k];
        memcpy(taken + 8 * k, &word, sizeof word);
        out = list_bits(out, word, base);
    }
    return (uint32_t)(out - first);
}

static inline void place_seeds(struct fsp_solver *solver)
{
    const struct fsp_seeds seeds = solver->seeds;
    uint32_t *occupant = solver->ground.occupant, low = solver->ground.range.low;
    for (uint32_t seed = 1; seed <= seeds.count;) {
        seeds.row[seed] = fsp_terrain_row(&solver->terrain, seeds.position[seed]);
        occupant[seeds.position[seed] - low] = seed;
        const uint32_t *rows = solver->terrain.run_rows;
        uint32_t first = solver->terrain.run_first, count = solver->terrain.run_count;
        for (seed++; seed <= seeds.count && seeds.position[seed] - first < count; seed++) {
            uint32_t position = seeds.position[seed];
            seeds.row[seed] = rows[position - first];
            occupant[position - low] = seed;
        }
    }
}

/* For a seed near a wall, or with no event in its first block. What lies past a wall counts as an event. */
static void aim_by_lanes(struct fsp_solver *solver, uint32_t seed)
{
    const struct fsp_terrain *terrain = &solver->terrain;
    const struct fsp_seeds *seeds = &solver->seeds;
    uint32_t row = seeds->row[seed];
    seeds->radius[seed] = FSP_MIN(terrain->rows[row].lightest, FSP_NO_EDGE - 1);
    seeds->partner[seed] = 0;
    seeds->mask[seed] = terrain->rows[row].masks;
    for (uint32_t lane = 0; lane < terrain->rows[row].degree; lane++) {
        int32_t delta = fsp_terrain_delta(terrain, row, lane);
        uint32_t far = seeds->position[seed] + (uint32_t)delta;
        bool inside = fsp_range_holds(solver->walls, far);
        if (inside && !fsp_ground_taken(&solver->ground, far))
            continue;
        int32_t half = fsp_terrain_weight(terrain, row, lane) >> (delta != 0);
        if (half <= seeds->radius[seed]) {
            seeds->radius[seed] = half;
            seeds->partner[seed] = inside ? *fsp_ground_occupant(&solver->ground, far) : 0;
            seeds->mask[seed] += lane;
        }
        return;
    }
}

static inline __attribute__((always_inline)) void probe_seeds(const struct fsp_solver *solver, size_t first,
                                                              size_t last, uint32_t reach)
{
    const struct fsp_seeds seeds = solver->seeds;
    const struct fsp_ground ground = solver->ground;
    const struct fsp_block *blocks = solver->terrain.blocks;
    for (size_t seed = first; seed <= last; seed++)
        seeds.mask[seed] =
            taken_lanes(&blocks[seeds.row[seed]], ground.taken, seeds.position[seed] - ground.range.low, reach);
}

/* Lanes ascend by weight, so the first that is taken is the nearest. The boundary's and the padding's lead back to the
 * seed itself, and are always taken. The lanes wait in seeds.mask: two short loops overlap more seeds than one long. */
static inline void aim_seeds(struct fsp_solver *solver, size_t first, size_t last)
{
    uint32_t reach = solver->terrain.graph->reach;
    if (reach <= FSP_NEAR_REACH(32))
        probe_seeds(solver, first, last, FSP_NEAR_REACH(32));
    else if (reach <= FSP_NEAR_REACH(64))
        probe_seeds(solver, first, last, FSP_NEAR_REACH(64));
    else if (reach <= FSP_NEAR_REACH(128))
        probe_seeds(solver, first, last, FSP_NEAR_REACH(128));
    else
        probe_seeds(solver, first, last, UINT32_MAX);

    const struct fsp_seeds seeds = solver->seeds;
    const uint32_t *occupant = solver->ground.occupant, low = solver->ground.range.low;
    const struct fsp_row *rows = solver->terrain.rows;
    const struct fsp_block *blocks = solver->terrain.blocks;
    for (size_t seed = first; seed <= last; seed++) {
        if (FSP_UNLIKELY(seeds.mask[seed] == 0)) {
            aim_by_lanes(solver, (uint32_t)seed);
            continue;
        }
        size_t row = seeds.row[seed], lane = (size_t)__builtin_ctz(seeds.mask[seed]);
        int32_t delta = blocks[row].delta[lane], half = blocks[row].weight[lane] >> (delta != 0);
        int32_t most = FSP_MIN(rows[row].lightest, FSP_NO_EDGE - 1);
        seeds.partner[seed] = occupant[seeds.position[seed] - low + (uint32_t)delta] & (0U - (half <= most));
        seeds.radius[seed] = FSP_MIN(half, most);
        seeds.mask[seed] = rows[row].masks + (uint32_t)lane;
    }
}

static inline void settle_seeds(struct fsp_solver *solver)
{
    const struct fsp_seeds seeds = solver->seeds;
    const uint64_t *masks = solver->terrain.masks;
    FSP_RESERVE(solver->roots, (size_t)seeds.count + 1);
    uint32_t *roots = solver->roots.at;
    size_t count = 0;
    int64_t weight = 0;
    uint64_t mask = 0;
    for (uint32_t seed = 1; seed <= seeds.count; seed++) {
        uint32_t partner = seeds.partner[seed];
        bool settled = seeds.partner[partner] == seed;
        weight += seeds.radius[seed];
        mask ^= masks[seeds.mask[seed]] & (0 - (uint64_t)(settled & (partner >= seed)));
        roots[count] = seed;
        count += !settled;
    }
    solver->weight = weight;
    solver->mask = mask;
    solver->roots.count = count;
    for (size_t k = 0; k < count; k++) {
        uint32_t seed = roots[k];
        seeds.partner[seed] = 0;
        roots[k] = fsp_solver_add_event(solver, seeds.position[seed], seeds.row[seed], seeds.radius[seed]);
    }
}

static void prepass(struct fsp_solver *solver, const uint8_t *bits)
{
    uint32_t count = find_events(solver, bits);
    if (count == 0)
        return;
    solver->seeds.count = count;
    if (FSP_UNLIKELY(count >= solver->seeds.capacity))
        fsp_solver_reserve_seeds(solver, count);
    place_seeds(solver);

    const farspan_graph *graph = solver->terrain.graph;
    const uint32_t *position = solver->seeds.position;
    uint32_t first = 1, last = count;
    if (solver->walls.low > 0)
        for (; first <= last && position[first] - solver->walls.low < graph->reach; first++)
            aim_by_lanes(solver, first);
    if (solver->walls.high < graph->positions)
        for (; first <= last && solver->walls.high - position[last] <= graph->reach; last--)
            aim_by_lanes(solver, last);
    aim_seeds(solver, first, last);
    settle_seeds(solver);
}

#endif
