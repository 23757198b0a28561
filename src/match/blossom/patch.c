#include "match/blossom/patch.h"

#include <stdlib.h>
#include <string.h>

#include "match/support/sort.h"

#define CHUNK_POSITIONS (1U << 16)
#define NONE UINT32_MAX

void fsp_patch_reset(struct fsp_patch *patch, const farspan_graph *graph)
{
    patch->graph = graph;
    patch->set.count = patch->added.count = patch->causes.count = 0;
}

void fsp_patch_add_cause(struct fsp_patch *patch, uint32_t position, const struct fsp_detail *detail)
{
    if (detail->change_count > 0)
        *FSP_PUSH(patch->added) = (struct fsp_cause){position, detail->changes, detail->change_count};
}

static int compare_causes(const void *left, const void *right)
{
    const struct fsp_cause *a = left, *b = right;
    return FSP_COMPARE(a->position, b->position);
}

void fsp_patch_borrow(struct fsp_patch *patch, struct fsp_causes causes)
{
    for (int k = 0; k < FSP_PATCH_CHUNKS; k++)
        patch->chunks[k].number = NONE;
    patch->causes = causes;
}

void fsp_patch_seal(struct fsp_patch *patch)
{
    fsp_patch_borrow(patch, (struct fsp_causes){patch->added.at, patch->added.count, CHUNK_POSITIONS});
    if (patch->graph->positions <= CHUNK_POSITIONS || patch->added.count == 0)
        return;
    fsp_sort_items(patch->added.at, patch->added.count, sizeof *patch->added.at, compare_causes);
    int32_t reach = 0;
    for (size_t k = 0; k < patch->added.count; k++) {
        const struct fsp_change *changes = patch->graph->changes + patch->added.at[k].changes;
        for (uint32_t c = 0; c < patch->added.at[k].change_count; c++)
            reach = FSP_MAX(reach, FSP_MAX(-changes[c].low, changes[c].high));
    }
    patch->causes.reach = (uint32_t)reach;
}

void fsp_patch_release(struct fsp_patch *patch)
{
    for (int k = 0; k < FSP_PATCH_CHUNKS; k++) {
        free(patch->chunks[k].latest.at);
        free(patch->chunks[k].changes.at);
    }
    free(patch->set.at);
    free(patch->added.at);
    free(patch->rows.at);
    free(patch->blocks.at);
    free(patch->masks.at);
}

static inline uint32_t latest_change(const struct fsp_patch_chunk *chunk, uint32_t position)
{
    uint32_t index = chunk->latest.at[position % CHUNK_POSITIONS];
    uint32_t safe = index < chunk->changes.count ? index : 0; /* Change 0 belongs to no node. */
    return chunk->changes.at[safe].position == position ? index : NONE;
}

/* The caller has made room. */
static inline void index_end(struct fsp_patch_chunk *chunk, uint32_t position, uint32_t other, int32_t weight)
{
    if (position / CHUNK_POSITIONS != chunk->number)
        return;
    chunk->changes.at[chunk->changes.count] =
        (struct fsp_lane_change){position, latest_change(chunk, position), (int32_t)(other - position), weight};
    chunk->latest.at[position % CHUNK_POSITIONS] = (uint32_t)chunk->changes.count++;
}

static inline void index_edge(struct fsp_patch_chunk *chunk, struct fsp_edge edge, int32_t weight)
{
    index_end(chunk, edge.low, edge.high, weight);
    index_end(chunk, edge.high, edge.low, weight);
}

static size_t first_cause_from(const struct fsp_patch *patch, uint32_t position)
{
    size_t low = 0, high = patch->causes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (patch->causes.at[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The caller's weights go in last, so that a node's list has them before the correlations that may lower them. */
static void fill_chunk(struct fsp_patch *patch, struct fsp_patch_chunk *chunk, uint32_t number)
{
    struct fsp_range all = {0, patch->graph->positions};
    struct fsp_range own = {number * CHUNK_POSITIONS, FSP_MIN(all.high, (number + 1) * CHUNK_POSITIONS)};
    size_t entries = FSP_MIN(all.high, CHUNK_POSITIONS);
    if (chunk->latest.capacity < entries) {
        FSP_RESERVE(chunk->latest, entries);
        memset(chunk->latest.at, 0, chunk->latest.capacity * sizeof *chunk->latest.at);
    }
    chunk->number = number;
    chunk->changes.count = 0;
    *FSP_PUSH(chunk->changes) = (struct fsp_lane_change){.position = NONE};

    struct fsp_range near = fsp_range_pad(own, patch->causes.reach, all);
    for (size_t k = first_cause_from(patch, near.low); k < patch->causes.count; k++) {
        struct fsp_cause cause = patch->causes.at[k];
        if (cause.position >= near.high)
            break;
        FSP_RESERVE(chunk->changes, chunk->changes.count + 2 * (size_t)cause.change_count);
        const struct fsp_change *change = patch->graph->changes + cause.changes;
        for (uint32_t c = 0; c < cause.change_count; c++, change++) {
            struct fsp_edge edge = {cause.position + (uint32_t)change->low, cause.position + (uint32_t)change->high};
            index_edge(chunk, edge, change->weight);
        }
    }
    FSP_RESERVE(chunk->changes, chunk->changes.count + 2 * patch->set.count);
    for (size_t k = 0; k < patch->set.count; k++)
        index_edge(chunk, patch->set.at[k].edge, ~patch->set.at[k].weight);
}

/* Lane `lane` of a row whose blocks are consecutive. */
#define LANE(blocks, field, lane) (blocks)[(lane) / FSP_LANES].field[(lane) % FSP_LANES]

static inline int64_t lane_order(int32_t delta, int32_t weight)
{
    return (int64_t)(delta == 0 ? 2 * weight : weight) * (INT64_C(1) << 32) + delta;
}

static void restore_order(struct fsp_row *row, struct fsp_block *blocks, uint64_t *masks)
{
    for (uint32_t lane = 1; lane < row->degree; lane++) {
        int32_t delta = LANE(blocks, delta, lane), weight = LANE(blocks, weight, lane);
        uint64_t mask = masks[lane];
        int64_t order = lane_order(delta, weight);
        uint32_t hole = lane;
        for (; hole > 0 && order < lane_order(LANE(blocks, delta, hole - 1), LANE(blocks, weight, hole - 1)); hole--) {
            LANE(blocks, delta, hole) = LANE(blocks, delta, hole - 1);
            LANE(blocks, weight, hole) = LANE(blocks, weight, hole - 1);
            masks[hole] = masks[hole - 1];
        }
        LANE(blocks, delta, hole) = delta;
        LANE(blocks, weight, hole) = weight;
        masks[hole] = mask;
    }
    row->lightest = blocks->weight[blocks->delta[0] == 0];
}

uint32_t fsp_patch_row(struct fsp_patch *patch, uint32_t position, uint32_t plain)
{
    const farspan_graph *graph = patch->graph;
    struct fsp_patch_chunk *chunk = &patch->chunks[position / CHUNK_POSITIONS % FSP_PATCH_CHUNKS];
    if (chunk->number != position / CHUNK_POSITIONS)
        fill_chunk(patch, chunk, position / CHUNK_POSITIONS);

    struct fsp_row row = graph->rows[plain];
    size_t number = patch->blocks.count, count = row.degree <= FSP_LANES ? 1 : (row.degree - 1) / FSP_LANES + 1;
    FSP_RESERVE(patch->rows, number + count);
    FSP_RESERVE(patch->blocks, number + count);
    FSP_RESERVE(patch->masks, (number + count) * FSP_LANES);
    patch->rows.count = patch->blocks.count = number + count;
    patch->masks.count = (number + count) * FSP_LANES;
    struct fsp_block *blocks = patch->blocks.at + number;
    uint64_t *masks = patch->masks.at + number * FSP_LANES;
    for (size_t k = 0; k < count; k++) {
        blocks[k] = *fsp_graph_block(graph, plain, (uint32_t)k * FSP_LANES);
        memcpy(masks + k * FSP_LANES, graph->masks + row.masks + k * FSP_LANES, FSP_LANES * sizeof *masks);
    }
    row.masks = (uint32_t)(number * FSP_LANES);
    row.more = (uint32_t)number + 1;

    uint32_t latest = latest_change(chunk, position);
    for (uint32_t index = latest; index != NONE; index = chunk->changes.at[index].next) {
        struct fsp_lane_change change = chunk->changes.at[index];
        uint32_t lane = 0;
        while (LANE(blocks, delta, lane) != change.delta)
            lane++;
        int32_t *weight = &LANE(blocks, weight, lane);
        *weight = change.weight < 0 ? ~change.weight : FSP_MIN(*weight, change.weight);
        if (change.delta == 0)
            row.boundary = *weight;
    }
    if (latest != NONE)
        restore_order(&row, blocks, masks);
    patch->rows.at[number] = row;
    return (uint32_t)number;
}
