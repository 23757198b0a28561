#include "match/blossom/terrain.h"

#include <stdlib.h>

#include "match/blossom/patch.h"
#include "match/support/bits.h"

#define FLAT_POSITIONS (1U << 17) /* Up to here, a row number for each position still fits in cache. */

/* Consecutive positions with consecutive slots. */
struct run {
    uint32_t first, count, slot;
};

static struct run run_around(const farspan_graph *graph, uint32_t position)
{
    const struct fsp_segment *segment = fsp_graph_segment(graph, position);
    uint32_t first = position - (position - segment->first) % segment->period;
    return (struct run){first, FSP_MIN(segment->period, segment->first + segment->count - first), segment->base};
}

void fsp_terrain_reset(struct fsp_terrain *terrain, const farspan_graph *graph)
{
    terrain->graph = graph;
    terrain->flat_rows.count = 0;
    if (graph->positions > 0 && graph->positions <= FLAT_POSITIONS && run_around(graph, 0).count < graph->positions) {
        FSP_RESERVE(terrain->flat_rows, graph->positions);
        for (uint32_t position = 0; position < graph->positions;) {
            struct run run = run_around(graph, position);
            memcpy(terrain->flat_rows.at + position, graph->row_of_slot + run.slot, run.count * sizeof(uint32_t));
            position += run.count;
        }
        terrain->flat_rows.count = graph->positions;
    }
    fsp_terrain_use_patch(terrain, NULL);
}

void fsp_terrain_release(struct fsp_terrain *terrain)
{
    free(terrain->flat_rows.at);
}

void fsp_terrain_use_patch(struct fsp_terrain *terrain, struct fsp_patch *patch)
{
    terrain->patch = patch;
    terrain->rows = terrain->graph->rows;
    terrain->blocks = terrain->graph->blocks;
    terrain->masks = terrain->graph->masks;
    terrain->run_first = 0;
    terrain->run_count = patch ? 0 : (uint32_t)terrain->flat_rows.count;
    terrain->run_rows = terrain->flat_rows.at;
    if (patch)
        fsp_patch_forget_rows(patch);
}

uint32_t fsp_terrain_find_row(struct fsp_terrain *terrain, uint32_t position)
{
    struct fsp_patch *patch = terrain->patch;
    if (patch) {
        uint32_t plain =
            terrain->flat_rows.count ? terrain->flat_rows.at[position] : fsp_graph_row(terrain->graph, position);
        uint32_t row = fsp_patch_row(patch, position, plain);
        terrain->rows = patch->rows.at;
        terrain->blocks = patch->blocks.at;
        terrain->masks = patch->masks.at;
        return row;
    }
    struct run run = run_around(terrain->graph, position);
    terrain->run_first = run.first;
    terrain->run_count = run.count;
    terrain->run_rows = terrain->graph->row_of_slot + run.slot;
    return terrain->run_rows[position - run.first];
}

void fsp_terrain_slot_bits(const farspan_graph *graph, const uint8_t *by_slot, struct fsp_range range, uint8_t *target,
                           size_t to)
{
    for (uint32_t position = range.low; position < range.high;) {
        struct run run = run_around(graph, position);
        uint32_t count = FSP_MIN(run.first + run.count, range.high) - position;
        fsp_bits_append(target, to + (position - range.low), by_slot, (size_t)run.slot + (position - run.first), count);
        position += count;
    }
}
