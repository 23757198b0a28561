/* Dijkstra's search from both ends at once. The path crosses from the nodes nearer to one to those nearer to the other.
 */
#include "match/decode/paths.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_TABLE 256

/* The best way found: two visits on an edge's ends, or one visit twice for a boundary edge. */
struct crossing {
    int64_t length;
    uint32_t near, far;
};

static uint32_t bucket_of(const struct fsp_path_finder *finder, uint32_t position)
{
    size_t mask = finder->table.count - 1, bucket = position * UINT64_C(0x9e3779b97f4a7c15) >> 32 & mask;
    while (finder->table.at[bucket] && finder->visits.at[finder->table.at[bucket]].position != position)
        bucket = (bucket + 1) & mask;
    return (uint32_t)bucket;
}

static void grow_table(struct fsp_path_finder *finder)
{
    size_t size = FSP_MAX(4 * finder->table.count, FIRST_TABLE);
    FSP_RESERVE(finder->table, size);
    finder->table.count = size;
    memset(finder->table.at, 0, size * sizeof *finder->table.at);
    for (uint32_t k = 1; k < finder->visits.count; k++) {
        finder->visits.at[k].bucket = bucket_of(finder, finder->visits.at[k].position);
        finder->table.at[finder->visits.at[k].bucket] = k;
    }
}

static void add_visit(struct fsp_path_finder *finder, struct fsp_visit visit)
{
    uint32_t index = (uint32_t)finder->visits.count;
    *FSP_PUSH(finder->visits) = visit;
    finder->table.at[visit.bucket] = index;
    fsp_queue_push(&finder->queue, (struct fsp_entry){visit.distance, index, 0});
    if (2 * finder->visits.count > finder->table.count)
        grow_table(finder);
}

static void start_search(struct fsp_path_finder *finder, struct fsp_edge ends)
{
    for (size_t k = 1; k < finder->visits.count; k++)
        finder->table.at[finder->visits.at[k].bucket] = 0;
    FSP_RESERVE(finder->visits, 1);
    finder->visits.count = 1;
    finder->queue.count = 0;
    if (finder->table.count == 0)
        grow_table(finder);
    add_visit(finder, (struct fsp_visit){0, ends.low, 0, ends.low, bucket_of(finder, ends.low)});
    if (ends.high != ends.low)
        add_visit(finder, (struct fsp_visit){0, ends.high, 0, ends.high, bucket_of(finder, ends.high)});
}

static struct crossing search(struct fsp_path_finder *finder, struct fsp_terrain *terrain, struct fsp_edge ends)
{
    struct crossing best = {INT64_MAX, 0, 0};
    int64_t sides = ends.low == ends.high ? 1 : 2;
    start_search(finder, ends);
    while (finder->queue.count > 0 && sides * finder->queue.at[0].key < best.length) {
        uint32_t index = fsp_queue_pop(&finder->queue).subject;
        struct fsp_visit here = finder->visits.at[index];
        if (finder->table.at[here.bucket] != index)
            continue;
        uint32_t row = fsp_terrain_row(terrain, here.position);
        if (sides == 1 && terrain->rows[row].boundary != FSP_NO_EDGE &&
            here.distance + terrain->rows[row].boundary < best.length)
            best = (struct crossing){here.distance + terrain->rows[row].boundary, index, index};
        for (uint32_t lane = 0; lane < terrain->rows[row].degree; lane++) {
            int64_t distance = here.distance + fsp_terrain_weight(terrain, row, lane);
            uint32_t far = here.position + (uint32_t)fsp_terrain_delta(terrain, row, lane);
            if (far == here.position)
                continue;
            if (distance >= best.length)
                break;
            uint32_t bucket = bucket_of(finder, far), known = finder->table.at[bucket];
            const struct fsp_visit *there = &finder->visits.at[known];
            if (known && there->source != here.source && distance + there->distance < best.length)
                best = (struct crossing){distance + there->distance, index, known};
            if ((!known || distance < there->distance) && sides * distance < best.length)
                add_visit(finder, (struct fsp_visit){distance, far, index, here.source, bucket});
        }
    }
    return best;
}

static void append_edge(fsp_edge_list *edges, uint32_t a, uint32_t b)
{
    *FSP_PUSH(*edges) = (struct fsp_edge){FSP_MIN(a, b), FSP_MAX(a, b)};
}

void fsp_find_path(struct fsp_path_finder *finder, struct fsp_terrain *terrain, struct fsp_edge ends,
                   fsp_edge_list *edges)
{
    if (terrain->patch)
        fsp_terrain_use_patch(terrain, terrain->patch);
    struct crossing best = search(finder, terrain, ends);
    const struct fsp_visit *visits = finder->visits.at;
    append_edge(edges, visits[best.near].position, visits[best.far].position);
    for (uint32_t k = best.near; visits[k].previous; k = visits[k].previous)
        append_edge(edges, visits[k].position, visits[visits[k].previous].position);
    for (uint32_t k = best.far; best.far != best.near && visits[k].previous; k = visits[k].previous)
        append_edge(edges, visits[k].position, visits[visits[k].previous].position);
}

void fsp_path_finder_release(struct fsp_path_finder *finder)
{
    free(finder->visits.at);
    free(finder->table.at);
    free(finder->queue.at);
}
