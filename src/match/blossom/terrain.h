/* The graph as one worker sees it for one shot: quick access to rows, and the shot's own edge weights. */
#ifndef FSP_MATCH_TERRAIN_H
#define FSP_MATCH_TERRAIN_H

#include "match/graph/graph.h"
#include "match/support/guard.h"

/* Positions [low, high). */
struct fsp_range {
    uint32_t low, high;
};

/* The edge between two positions, low <= high. They are equal for a boundary edge. */
struct fsp_edge {
    uint32_t low, high;
};

struct fsp_patch;

struct fsp_terrain {
    const farspan_graph *graph;
    /* What row numbers index: the graph's arrays, or the patch's. A patch's arrays move in fsp_terrain_row(). */
    const struct fsp_row *rows;
    const struct fsp_block *blocks;
    const uint64_t *masks;
    struct fsp_patch *patch;

    /* Positions [run_first, run_first + run_count) have the graph's rows run_rows[]. Empty while there is a patch. */
    uint32_t run_first, run_count;
    const uint32_t *run_rows;
    FSP_ARRAY(uint32_t) flat_rows; /* A small folded graph's rows by position, so that one run holds them all. */
};

/* Starts on `graph` with its own weights. `terrain` is zeroed or was used before. */
void fsp_terrain_reset(struct fsp_terrain *terrain, const farspan_graph *graph);
void fsp_terrain_release(struct fsp_terrain *terrain);

/* Takes weights from `patch`, or from the graph again if it is NULL. Row numbers given out before become void. */
void fsp_terrain_use_patch(struct fsp_terrain *terrain, struct fsp_patch *patch);

uint32_t fsp_terrain_find_row(struct fsp_terrain *terrain, uint32_t position);

static inline uint32_t fsp_terrain_row(struct fsp_terrain *terrain, uint32_t position)
{
    uint32_t offset = position - terrain->run_first;
    return FSP_UNLIKELY(offset >= terrain->run_count) ? fsp_terrain_find_row(terrain, position)
                                                      : terrain->run_rows[offset];
}

/* The block that holds lane `lane` of `row`, at index lane % FSP_LANES. */
static inline const struct fsp_block *fsp_terrain_block(const struct fsp_terrain *terrain, uint32_t row, uint32_t lane)
{
    return &terrain->blocks[lane < FSP_LANES ? row : terrain->rows[row].more + lane / FSP_LANES - 1];
}

static inline int32_t fsp_terrain_delta(const struct fsp_terrain *terrain, uint32_t row, uint32_t lane)
{
    return fsp_terrain_block(terrain, row, lane)->delta[lane % FSP_LANES];
}

static inline int32_t fsp_terrain_weight(const struct fsp_terrain *terrain, uint32_t row, uint32_t lane)
{
    return fsp_terrain_block(terrain, row, lane)->weight[lane % FSP_LANES];
}

static inline uint64_t fsp_terrain_mask(const struct fsp_terrain *terrain, uint32_t row, uint32_t lane)
{
    return terrain->masks[terrain->rows[row].masks + lane];
}

/* The lane of `row` with this delta, or the row's degree if there is none. */
static inline uint32_t fsp_terrain_lane(const struct fsp_terrain *terrain, uint32_t row, int32_t delta)
{
    uint32_t lane = 0, degree = terrain->rows[row].degree;
    while (lane < degree && fsp_terrain_delta(terrain, row, lane) != delta)
        lane++;
    return lane;
}

/* Writes the bits that a per-slot bitmap has for the positions in `range` to `target`, starting at bit `to`. */
void fsp_terrain_slot_bits(const farspan_graph *graph, const uint8_t *by_slot, struct fsp_range range, uint8_t *target,
                           size_t to);

static inline bool fsp_range_holds(struct fsp_range range, uint32_t position)
{
    return position - range.low < range.high - range.low;
}

static inline bool fsp_ranges_meet(struct fsp_range a, struct fsp_range b)
{
    return FSP_MAX(a.low, b.low) < FSP_MIN(a.high, b.high);
}

/* The least range around two that are not empty. */
static inline struct fsp_range fsp_range_hull(struct fsp_range a, struct fsp_range b)
{
    return (struct fsp_range){FSP_MIN(a.low, b.low), FSP_MAX(a.high, b.high)};
}

/* `range` with `margin` more on each side, as far as `limit` allows. */
static inline struct fsp_range fsp_range_pad(struct fsp_range range, uint32_t margin, struct fsp_range limit)
{
    return (struct fsp_range){range.low - FSP_MIN(margin, range.low - limit.low),
                              range.high + FSP_MIN(margin, limit.high - range.high)};
}

#endif
