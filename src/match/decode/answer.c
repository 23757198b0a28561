#include "match/decode/answer.h"

#include <stdlib.h>

#include "match/blossom/patch.h"
#include "match/support/bits.h"
#include "match/support/sort.h"

struct gathering {
    struct fsp_answer *answer;
    struct fsp_terrain *terrain;
    bool proof;
};

struct fsp_edge_place fsp_edge_find(const farspan_graph *graph, struct fsp_edge edge)
{
    uint32_t number = fsp_graph_row(graph, edge.low);
    const struct fsp_row *row = &graph->rows[number];
    for (uint32_t lane = 0; lane < row->degree; lane++) {
        const struct fsp_block *block = fsp_graph_block(graph, number, lane);
        if (block->delta[lane % FSP_LANES] == (int64_t)edge.high - edge.low)
            return (struct fsp_edge_place){true, block->weight[lane % FSP_LANES], row->masks + lane,
                                           row->details + lane};
    }
    return (struct fsp_edge_place){.exists = false};
}

int fsp_edge_compare(const void *left, const void *right)
{
    const struct fsp_edge *a = left, *b = right;
    return a->low != b->low ? FSP_COMPARE(a->low, b->low) : FSP_COMPARE(a->high, b->high);
}

static void sort_edges(fsp_edge_list *edges)
{
    fsp_sort_items(edges->at, edges->count, sizeof *edges->at, fsp_edge_compare);
}

static farspan_pair detectors_of(const farspan_graph *graph, struct fsp_edge edge)
{
    return (farspan_pair){fsp_graph_detector(graph, edge.low),
                          edge.low == edge.high ? FARSPAN_BOUNDARY : fsp_graph_detector(graph, edge.high)};
}

static void add_event(struct gathering *gathering, uint32_t position, int64_t dual, size_t blossom)
{
    *FSP_PUSH(gathering->answer->events) = fsp_graph_detector(gathering->terrain->graph, position);
    *FSP_PUSH(gathering->answer->regions) = (farspan_region){dual, blossom};
}

static int32_t weight_for_shot(struct fsp_terrain *terrain, struct fsp_edge edge)
{
    if (terrain->patch)
        fsp_terrain_use_patch(terrain, terrain->patch);
    uint32_t row = fsp_terrain_row(terrain, edge.low);
    return fsp_terrain_weight(terrain, row, fsp_terrain_lane(terrain, row, (int32_t)(edge.high - edge.low)));
}

static void gather_pair(void *context, struct fsp_edge pair)
{
    struct gathering *gathering = context;
    *FSP_PUSH(gathering->answer->edges) = pair;
    if (!gathering->proof)
        return;
    int32_t radius = weight_for_shot(gathering->terrain, pair) >> (pair.low != pair.high);
    *FSP_PUSH(gathering->answer->pairs) = detectors_of(gathering->terrain->graph, pair);
    add_event(gathering, pair.low, radius, FARSPAN_NO_REGION);
    if (pair.low != pair.high)
        add_event(gathering, pair.high, radius, FARSPAN_NO_REGION);
}

/* Blossoms are numbered here from the outside in; finish_proof() turns the numbers round. */
static void gather_duals(struct gathering *gathering, const struct fsp_group *group)
{
    struct fsp_answer *answer = gathering->answer;
    struct fsp_saved_region room[2];
    const struct fsp_saved_region *saved = fsp_group_regions(group, room);
    FSP_RESERVE(answer->nesting, group->region_count);
    farspan_region *around = answer->nesting.at;
    for (uint32_t k = 0; k < group->region_count; k++) {
        if (k < group->top_count)
            around[k] = (farspan_region){0, FARSPAN_NO_REGION};
        if (saved[k].child_count == 0) {
            add_event(gathering, saved[k].position, saved[k].radius - around[k].dual, around[k].parent);
            continue;
        }
        for (uint32_t c = 0; c < saved[k].child_count; c++)
            around[saved[k].first_child + c] =
                (farspan_region){around[k].dual + saved[k].radius, answer->blossoms.count};
        *FSP_PUSH(answer->blossoms) = (farspan_region){saved[k].radius, around[k].parent};
    }
}

static void gather_group(void *context, const struct fsp_group *group)
{
    struct gathering *gathering = context;
    struct fsp_saved_region room[2];
    const struct fsp_saved_region *saved = fsp_group_regions(group, room);
    for (uint32_t k = 0; k < group->region_count; k++) {
        if (saved[k].child_count > 0 || saved[k].mate < saved[k].position)
            continue;
        struct fsp_edge ends = {saved[k].position,
                                saved[k].mate == FSP_TO_BOUNDARY ? saved[k].position : saved[k].mate};
        fsp_find_path(&gathering->answer->finder, gathering->terrain, ends, &gathering->answer->edges);
        if (gathering->proof)
            *FSP_PUSH(gathering->answer->pairs) = detectors_of(gathering->terrain->graph, ends);
    }
    if (gathering->proof)
        gather_duals(gathering, group);
}

static void predict(struct fsp_answer *answer, const farspan_graph *graph)
{
    uint8_t *prediction = answer->prediction.at;
    memcpy(prediction, graph->base_prediction, answer->prediction.count);
    for (size_t k = 0; k < answer->edges.count; k++) {
        struct fsp_edge_place place = fsp_edge_find(graph, answer->edges.at[k]);
        if (graph->info.observables <= 64) {
            uint64_t word = fsp_load_word(prediction) ^ graph->masks[place.mask];
            memcpy(prediction, &word, sizeof word);
            continue;
        }
        const struct fsp_detail *detail = &graph->details[place.detail];
        for (uint32_t n = 0; n < detail->observable_count; n++)
            fsp_bit_toggle(prediction, graph->observable_lists[detail->observables + n]);
    }
}

/* The graph's base weight counts a negative edge at the magnitude that the model gave it. */
static int64_t base_weight(const farspan_graph *graph, const struct fsp_patch *patch)
{
    int64_t weight = graph->base_weight;
    for (size_t k = 0; patch && graph->details && k < patch->set.count; k++) {
        struct fsp_edge_place place = fsp_edge_find(graph, patch->set.at[k].edge);
        if (graph->details[place.detail].negative)
            weight += place.weight - patch->set.at[k].weight;
    }
    return weight;
}

static farspan_status take_negative_edge(void *context, farspan_pair edge, int32_t weight)
{
    (void)weight;
    struct gathering *gathering = context;
    const farspan_graph *graph = gathering->terrain->graph;
    uint32_t a = fsp_graph_position(graph, edge.first);
    uint32_t b = edge.second == FARSPAN_BOUNDARY ? a : fsp_graph_position(graph, edge.second);
    if (edge.first == edge.second)
        *FSP_PUSH(gathering->answer->errors) = edge;
    else
        *FSP_PUSH(gathering->answer->edges) = (struct fsp_edge){FSP_MIN(a, b), FSP_MAX(a, b)};
    return FARSPAN_OK;
}

static void find_errors(struct gathering *gathering)
{
    fsp_edge_list *edges = &gathering->answer->edges;
    fsp_check(fsp_graph_negative_edges(gathering->terrain->graph, take_negative_edge, gathering));
    sort_edges(edges);
    size_t kept = 0;
    for (size_t k = 0; k < edges->count; k++) {
        if (kept > 0 && fsp_edge_compare(&edges->at[kept - 1], &edges->at[k]) == 0)
            kept--;
        else
            edges->at[kept++] = edges->at[k];
    }
    edges->count = kept;
}

static void list_changes(struct fsp_answer *answer, struct fsp_terrain *terrain)
{
    const struct fsp_patch *patch = terrain->patch;
    fsp_edge_list *edges = &answer->changed_edges;
    edges->count = 0;
    for (size_t k = 0; k < patch->set.count; k++)
        *FSP_PUSH(*edges) = patch->set.at[k].edge;
    for (size_t k = 0; k < patch->causes.count; k++) {
        struct fsp_cause cause = patch->causes.at[k];
        const struct fsp_change *change = terrain->graph->changes + cause.changes;
        for (uint32_t c = 0; c < cause.change_count; c++, change++)
            *FSP_PUSH(*edges) =
                (struct fsp_edge){cause.position + (uint32_t)change->low, cause.position + (uint32_t)change->high};
    }
    sort_edges(edges);
    for (size_t k = 0; k < edges->count; k++)
        if (k == 0 || fsp_edge_compare(&edges->at[k - 1], &edges->at[k]) != 0)
            *FSP_PUSH(answer->changed) = (farspan_changed_edge){detectors_of(terrain->graph, edges->at[k]),
                                                                weight_for_shot(terrain, edges->at[k])};
}

static void finish_proof(struct fsp_answer *answer, struct fsp_terrain *terrain)
{
    for (size_t k = 0; k < answer->edges.count; k++)
        *FSP_PUSH(answer->errors) = detectors_of(terrain->graph, answer->edges.at[k]);
    while (answer->blossoms.count > 0)
        *FSP_PUSH(answer->regions) = answer->blossoms.at[--answer->blossoms.count];
    for (size_t k = 0; k < answer->regions.count; k++)
        if (answer->regions.at[k].parent != FARSPAN_NO_REGION)
            answer->regions.at[k].parent = answer->regions.count - 1 - answer->regions.at[k].parent;
    if (terrain->patch)
        list_changes(answer, terrain);

    farspan_solution *solution = &answer->solution;
    solution->edges = answer->errors.at;
    solution->edge_count = answer->errors.count;
    solution->events = answer->events.at;
    solution->event_count = answer->events.count;
    solution->pairs = answer->pairs.at;
    solution->pair_count = answer->pairs.count;
    solution->regions = answer->regions.at;
    solution->region_count = answer->regions.count;
    solution->changed = answer->changed.at;
    solution->changed_count = answer->changed.count;
}

void fsp_answer_gather(struct fsp_answer *answer, struct fsp_fuser *fuser, const struct fsp_store *store, fsp_ref root,
                       enum fsp_depth depth)
{
    struct gathering gathering = {answer, &fuser->solver.terrain, depth == FSP_PROOF};
    const farspan_graph *graph = gathering.terrain->graph;
    answer->edges.count = answer->errors.count = answer->events.count = answer->pairs.count = 0;
    answer->regions.count = answer->blossoms.count = answer->changed.count = 0;
    size_t bytes = FSP_MAX((size_t)(graph->info.observables + 7) / 8, 8);
    FSP_RESERVE(answer->prediction, bytes);
    answer->prediction.count = bytes;
    answer->solution = (farspan_solution){.prediction = memset(answer->prediction.at, 0, bytes)};

    fsp_store_forget(&fuser->walker.reader);
    const struct fsp_piece *piece = fsp_store_piece(&fuser->walker.reader, store, root);
    if (!piece->matched)
        return;
    answer->solution.matched = true;
    answer->solution.weight = piece->weight + base_weight(graph, gathering.terrain->patch);
    const struct fsp_visitor visitor = {gather_pair, gather_group, &gathering};
    fsp_walk(&fuser->walker, store, root, piece->range, (struct fsp_range){0, 0}, &visitor);
    if (depth >= FSP_PREDICTION)
        predict(answer, graph);
    if (depth >= FSP_ERRORS)
        find_errors(&gathering);
    if (depth >= FSP_PROOF)
        finish_proof(answer, gathering.terrain);
}

void fsp_answer_release(struct fsp_answer *answer)
{
    fsp_path_finder_release(&answer->finder);
    void *arrays[] = {answer->edges.at,   answer->changed_edges.at, answer->prediction.at, answer->errors.at,
                      answer->events.at,  answer->pairs.at,         answer->regions.at,    answer->blossoms.at,
                      answer->nesting.at, answer->changed.at};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
}
