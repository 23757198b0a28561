/* One shot with its whole solution, and with weights of its own. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "match/decode/decoder.h"
#include "match/support/bits.h"
#include "match/support/sort.h"

#define MAX_REWEIGHT (FSP_NO_EDGE - 2)

struct fsp_single {
    struct fsp_worker worker;
    FSP_ARRAY(uint8_t) bits; /* Clear between calls. */
    FSP_ARRAY(uint64_t) part_rounds;
    FSP_ARRAY(farspan_fusion) fusions;
    FSP_ARRAY(uint64_t) reopened;
};

struct request {
    farspan_decoder *decoder;
    const uint64_t *events;
    size_t event_count, events_set;
    const farspan_reweight *reweights;
    size_t reweight_count;
};

void fsp_single_destroy(struct fsp_single *single)
{
    if (!single)
        return;
    fsp_worker_release(&single->worker);
    free(single->bits.at);
    free(single->part_rounds.at);
    free(single->fusions.at);
    free(single->reopened.at);
    free(single);
}

static void note_fusion(void *context, const struct fsp_solver *solver, uint64_t first, uint64_t middle, uint64_t end)
{
    struct fsp_single *single = context;
    size_t before = single->reopened.count;
    for (size_t k = 1; k < solver->regions.count; k++)
        if (solver->regions.at[k].touched)
            *FSP_PUSH(single->reopened) =
                fsp_graph_detector(single->worker.graph, solver->cells.at[solver->regions.at[k].cell].position);
    *FSP_PUSH(single->fusions) = (farspan_fusion){first, middle, end, single->reopened.count - before, NULL};
}

static struct fsp_single *ready_single(farspan_decoder *decoder)
{
    if (!decoder->single) {
        decoder->single = aligned_alloc(_Alignof(struct fsp_single), sizeof *decoder->single);
        if (!decoder->single)
            fsp_raise(farspan_fail(FARSPAN_ERR_NOMEM, "solve: out of memory"));
        memset(decoder->single, 0, sizeof *decoder->single);
    }
    struct fsp_single *single = decoder->single;
    if (single->part_rounds.count > 0)
        return single;
    size_t bytes = fsp_shot_bytes(decoder->graph) + 8;
    fsp_worker_reset(&single->worker, decoder->graph, decoder->partition, decoder->workers[0].verify);
    single->worker.weights = true;
    single->worker.observer = note_fusion;
    single->worker.observer_context = single;
    FSP_RESERVE(single->bits, bytes);
    memset(single->bits.at, 0, bytes);
    FSP_RESERVE(single->part_rounds, decoder->partition.parts + 1);
    for (uint64_t part = 0; part <= decoder->partition.parts; part++)
        *FSP_PUSH(single->part_rounds) = FSP_MIN(part * decoder->partition.rounds, decoder->graph->info.rounds);
    return single;
}

static uint32_t position_of(const farspan_graph *graph, uint64_t detector)
{
    if (detector >= graph->positions)
        fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "solve: there is no detector %" PRIu64 " among %u", detector,
                               graph->positions));
    return fsp_graph_position(graph, detector);
}

static struct fsp_weighted_edge check_reweight(const farspan_graph *graph, farspan_reweight reweight, size_t number)
{
    farspan_pair ends = reweight.edge;
    uint32_t a = position_of(graph, ends.first),
             b = ends.second == FARSPAN_BOUNDARY ? a : position_of(graph, ends.second);
    struct fsp_edge edge = {FSP_MIN(a, b), FSP_MAX(a, b)};
    if (ends.first == ends.second || !fsp_edge_find(graph, edge).exists)
        fsp_raise(farspan_fail(FARSPAN_ERR_ARG,
                               "solve: reweight %zu, at detector %" PRIu64 ", names no edge of the graph", number,
                               ends.first));
    double weight = 2 * round(reweight.weight * graph->info.scale / 2);
    if (!(reweight.weight >= 0 && weight <= MAX_REWEIGHT))
        fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "solve: reweight %zu is %g, and this graph's range is 0 to %g", number,
                               reweight.weight, MAX_REWEIGHT / graph->info.scale));
    return (struct fsp_weighted_edge){edge, (int32_t)weight};
}

static void take_reweights(struct fsp_patch *patch, const struct request *request)
{
    patch->set.count = 0;
    for (size_t k = 0; k < request->reweight_count; k++) {
        struct fsp_weighted_edge edge = check_reweight(patch->graph, request->reweights[k], k);
        *FSP_PUSH(patch->set) = edge;
    }
    fsp_sort_items(patch->set.at, patch->set.count, sizeof *patch->set.at, fsp_edge_compare);
    size_t kept = 0;
    for (size_t k = 0; k < patch->set.count; k++) {
        struct fsp_weighted_edge edge = patch->set.at[k];
        if (kept == 0 || fsp_edge_compare(&patch->set.at[kept - 1], &edge) != 0)
            patch->set.at[kept++] = edge;
        else if (patch->set.at[kept - 1].weight != edge.weight)
            fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "solve: an edge at detector %" PRIu64 " has two reweights",
                                   fsp_graph_detector(patch->graph, edge.edge.low)));
    }
    patch->set.count = kept;
}

static void solve(void *context)
{
    struct request *request = context;
    struct fsp_single *single = ready_single(request->decoder);
    struct fsp_worker *worker = &single->worker;
    const farspan_graph *graph = worker->graph;
    for (; request->events_set < request->event_count; request->events_set++) {
        uint32_t position = position_of(graph, request->events[request->events_set]);
        if (fsp_bit(single->bits.at, position))
            fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "solve: detector %" PRIu64 " is among the events twice",
                                   request->events[request->events_set]));
        fsp_bit_toggle(single->bits.at, position);
    }
    take_reweights(&worker->patch, request);

    struct fsp_shot shot = {single->bits.at, fsp_shot_bytes(graph) + 8, .by_position = true};
    fsp_ref root = FSP_NO_PIECE;
    fsp_worker_uncorrelate(worker);
    for (int pass = 0; pass <= graph->correlated; pass++) {
        if (pass > 0)
            fsp_worker_correlate(worker, &worker->own_store, root);
        fsp_store_clear(&worker->own_store);
        single->fusions.count = single->reopened.count = 0;
        root = fsp_worker_solve(worker, &worker->own_store, &shot, 0, worker->partition.parts, true);
    }
    fsp_answer_gather(&worker->answer, &worker->fuser, &worker->own_store, root, FSP_PROOF);

    farspan_solution *solution = &worker->answer.solution;
    for (size_t k = 0, reopened = 0; k < single->fusions.count; reopened += single->fusions.at[k++].reopened_count)
        single->fusions.at[k].reopened = single->reopened.at ? single->reopened.at + reopened : NULL;
    solution->fusions = single->fusions.at;
    solution->fusion_count = single->fusions.count;
    solution->part_rounds = single->part_rounds.at;
    solution->part_count = worker->partition.parts;
    worker->fuser.stats.shots++;
    fsp_stats_move(&request->decoder->totals, &worker->fuser.stats);
    if (worker->verify)
        fsp_check(farspan_solution_verify(graph, request->events, request->event_count, solution));
}

farspan_status farspan_decoder_solve(farspan_decoder *decoder, const uint64_t *events, size_t event_count,
                                     const farspan_reweight *reweights, size_t reweight_count,
                                     const farspan_solution **solution)
{
    if (!decoder || !solution || (!events && event_count > 0) || (!reweights && reweight_count > 0))
        return farspan_fail(FARSPAN_ERR_ARG, "solve: %s is NULL",
                            !decoder    ? "the decoder"
                            : !solution ? "the output"
                                        : "an array that is not empty");
    struct request request = {decoder, events, event_count, 0, reweights, reweight_count};
    farspan_status status = fsp_guard(solve, &request);
    for (size_t k = 0; k < request.events_set; k++)
        fsp_bit_toggle(decoder->single->bits.at, fsp_graph_position(decoder->graph, events[k]));
    if (status == FARSPAN_OK)
        *solution = &decoder->single->worker.answer.solution;
    return status;
}
