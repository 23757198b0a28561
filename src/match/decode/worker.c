#include "match/decode/worker.h"

#include <stdlib.h>

#include "match/decode/family.h"

#define PART_POSITIONS 65536 /* The search state of a part this large stays in cache. */
#define MIN_PART_ROUNDS 32   /* With fewer, fusions are a large share of the work. */

struct fsp_partition fsp_partition_choose(const farspan_graph *graph, uint64_t rounds, size_t workers)
{
    uint64_t total = FSP_MAX(graph->info.rounds, 1);
    uint64_t largest = rounds == 0 ? FSP_MAX(64 * PART_POSITIONS, 64 * (uint64_t)graph->reach) : FSP_MAX_GROUND;
    if (rounds == 0 && graph->positions <= 2 * PART_POSITIONS)
        rounds = total;
    if (rounds == 0) {
        uint64_t parts = (graph->positions / PART_POSITIONS + workers - 1) / workers * workers;
        rounds = FSP_MAX((total + parts - 1) / parts, MIN_PART_ROUNDS);
    }
    rounds = FSP_MIN(rounds, total);
    return (struct fsp_partition){rounds, (total + rounds - 1) / rounds, (uint32_t)FSP_MIN(largest, FSP_MAX_GROUND - 8),
                                  1};
}

void fsp_worker_reset(struct fsp_worker *worker, const farspan_graph *graph, struct fsp_partition partition,
                      bool verify)
{
    worker->graph = graph;
    worker->partition = partition;
    worker->verify = verify;
    fsp_solver_reset(&worker->fuser.solver, graph);
    fsp_patch_reset(&worker->patch, graph);
}

void fsp_worker_release(struct fsp_worker *worker)
{
    fsp_fuser_release(&worker->fuser);
    fsp_patch_release(&worker->patch);
    fsp_answer_release(&worker->answer);
    if (worker->tile.count > 0)
        fsp_solver_release(&worker->tile.at->solver);
    void *arrays[] = {worker->tile.at,   worker->own_store.bytes, worker->fetched.at, worker->reordered.at,
                      worker->events.at, worker->chunk.at,        worker->results.at};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
}

/* Bytes [first, end) of the shot, with 8 more that can be read. */
static const uint8_t *shot_bytes(struct fsp_worker *worker, const struct fsp_shot *shot, size_t first, size_t end)
{
    if (shot->bytes && end + 8 <= shot->readable)
        return shot->bytes + first;
    FSP_RESERVE(worker->fetched, end - first + 8);
    memset(worker->fetched.at + (end - first), 0, 8);
    if (shot->bytes)
        memcpy(worker->fetched.at, shot->bytes + first, end - first);
    else if (end > first)
        fsp_check(shot->read(shot->context, shot->offset + first, end - first, worker->fetched.at));
    return worker->fetched.at;
}

static void list_events(struct fsp_worker *worker, const struct fsp_shot *shot)
{
    const farspan_graph *graph = worker->graph;
    const uint8_t *bits = shot_bytes(worker, shot, 0, fsp_shot_bytes(graph));
    worker->events.count = 0;
    for (uint64_t base = 0; base < graph->positions; base += 64)
        for (uint64_t word = fsp_load_word(bits + base / 8); word; word &= word - 1) {
            uint64_t bit = base + (uint64_t)__builtin_ctzll(word);
            if (bit < graph->positions)
                *FSP_PUSH(worker->events) = shot->by_position ? fsp_graph_detector(graph, (uint32_t)bit) : bit;
        }
}

static struct fsp_shot in_position_order(struct fsp_worker *worker, const struct fsp_shot *shot)
{
    if (shot->by_position || !worker->graph->position_of)
        return *shot;
    size_t bytes = fsp_shot_bytes(worker->graph) + 8;
    list_events(worker, shot);
    FSP_RESERVE(worker->reordered, bytes);
    memset(worker->reordered.at, 0, bytes);
    for (size_t k = 0; k < worker->events.count; k++)
        fsp_bit_toggle(worker->reordered.at, worker->graph->position_of[worker->events.at[k]]);
    return (struct fsp_shot){worker->reordered.at, bytes, .by_position = true};
}

static uint32_t part_start(const struct fsp_worker *worker, uint64_t part)
{
    if (part == 0 || part == worker->partition.parts)
        return part == 0 ? 0 : worker->graph->positions;
    return fsp_graph_round_start(worker->graph, part * worker->partition.rounds);
}

/* NOLINTNEXTLINE(misc-no-recursion): it halves the range, so it is at most 32 deep. */
fsp_ref fsp_worker_solve_range(struct fsp_worker *worker, struct fsp_store *store, struct fsp_range range,
                               const uint8_t *bits, bool all_events)
{
    if (range.high - range.low <= worker->partition.largest)
        return fsp_solve_part(&worker->fuser, store, range, bits, all_events);
    uint32_t middle = range.low + (range.high - range.low) / 2;
    fsp_ref left = fsp_worker_solve_range(worker, store, (struct fsp_range){range.low, middle}, bits, all_events);
    bits += middle / 8 - range.low / 8;
    fsp_ref right = fsp_worker_solve_range(worker, store, (struct fsp_range){middle, range.high}, bits, all_events);
    return fsp_fuse(&worker->fuser, store, left, right);
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static fsp_ref solve_parts(struct fsp_worker *worker, struct fsp_store *store, const struct fsp_shot *shot,
                           uint64_t first, uint64_t end, bool all_events)
{
    if (end - first == 1) {
        struct fsp_range range = {part_start(worker, first), part_start(worker, end)};
        const uint8_t *bits = shot_bytes(worker, shot, range.low / 8, ((size_t)range.high + 7) / 8);
        return fsp_worker_solve_range(worker, store, range, bits, all_events);
    }
    uint64_t middle = fsp_family_joint(first, end, worker->partition.parts, worker->partition.ranks).middle;
    fsp_ref left = solve_parts(worker, store, shot, first, middle, all_events);
    fsp_ref right = solve_parts(worker, store, shot, middle, end, all_events);
    fsp_ref fused = fsp_fuse(&worker->fuser, store, left, right);
    if (worker->observer)
        worker->observer(worker->observer_context, &worker->fuser.solver, first, middle, end);
    return fused;
}

fsp_ref fsp_worker_solve(struct fsp_worker *worker, struct fsp_store *store, const struct fsp_shot *shot,
                         uint64_t first, uint64_t end, bool final)
{
    if (first == end)
        return FSP_NO_PIECE;
    struct fsp_shot ordered = in_position_order(worker, shot);
    return solve_parts(worker, store, &ordered, first, end, !final || worker->weights || worker->verify);
}

void fsp_worker_uncorrelate(struct fsp_worker *worker)
{
    worker->patch.added.count = 0;
    worker->correlated_for = 0;
    fsp_patch_seal(&worker->patch);
    fsp_terrain_use_patch(&worker->fuser.solver.terrain, worker->patch.set.count > 0 ? &worker->patch : NULL);
}

void fsp_worker_correlate(struct fsp_worker *worker, const struct fsp_store *store, fsp_ref root)
{
    const farspan_graph *graph = worker->graph;
    struct fsp_answer *answer = &worker->answer;
    fsp_answer_gather(answer, &worker->fuser, store, root, graph->base_weight < 0 ? FSP_ERRORS : FSP_PATHS);
    for (size_t k = 0; k < answer->edges.count; k++) {
        struct fsp_edge edge = answer->edges.at[k];
        fsp_patch_add_cause(&worker->patch, edge.low, &graph->details[fsp_edge_find(graph, edge).detail]);
    }
    fsp_patch_seal(&worker->patch);
    fsp_terrain_use_patch(&worker->fuser.solver.terrain, &worker->patch);
}

void fsp_worker_conclude(struct fsp_worker *worker, const struct fsp_store *store, fsp_ref root,
                         const struct fsp_shot *shot, struct fsp_result *result)
{
    const farspan_graph *graph = worker->graph;
    if (!worker->verify && graph->info.observables <= 64) {
        const struct fsp_piece *piece = fsp_store_piece(&worker->fuser.walker.reader, store, root);
        fsp_result_from_mask(graph, piece->matched, piece->weight, piece->mask, result);
        return;
    }
    const farspan_solution *solution = &worker->answer.solution;
    fsp_answer_gather(&worker->answer, &worker->fuser, store, root, worker->verify ? FSP_PROOF : FSP_PREDICTION);
    if (worker->verify) {
        list_events(worker, shot);
        fsp_check(farspan_solution_verify(graph, worker->events.at, worker->events.count, solution));
    }
    if (graph->info.observables > 0)
        memcpy(result->prediction, solution->prediction, fsp_prediction_bytes(graph));
    result->weight = solution->weight;
    result->matched = solution->matched;
}

void fsp_worker_decode_plain(struct fsp_worker *worker, const uint8_t *bits, struct fsp_result *result)
{
    struct fsp_solver *solver = &worker->fuser.solver;
    fsp_solver_start_part(solver, (struct fsp_range){0, worker->graph->positions}, bits, worker->weights);
    worker->fuser.stats.parts++;
    worker->fuser.stats.events += solver->seeds.count;
    bool settled = solver->roots.count == 0, matched = settled || fsp_solver_run(solver);
    uint64_t mask = settled || !matched ? solver->mask : fsp_solver_mask(solver);
    fsp_result_from_mask(worker->graph, matched, solver->weight, mask, result);
}

void fsp_worker_decode(struct fsp_worker *worker, const struct fsp_shot *shot, struct fsp_result *result)
{
    struct fsp_store *store = &worker->own_store;
    bool correlated = worker->graph->correlated;
    fsp_worker_uncorrelate(worker);
    fsp_store_clear(store);
    fsp_ref root = fsp_worker_solve(worker, store, shot, 0, worker->partition.parts, !correlated);
    if (correlated) {
        fsp_worker_correlate(worker, store, root);
        fsp_store_clear(store);
        root = fsp_worker_solve(worker, store, shot, 0, worker->partition.parts, true);
    }
    fsp_worker_conclude(worker, store, root, shot, result);
}
