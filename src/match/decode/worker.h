/* One thread's share of decoding: all its search state, and the steps that a shot goes through. */
#ifndef FSP_MATCH_WORKER_H
#define FSP_MATCH_WORKER_H

#include "match/blossom/patch.h"
#include "match/decode/answer.h"
#include "match/decode/tile.h"
#include "match/fusion/fuse.h"
#include "match/support/bits.h"

/* How every shot is cut. Part k starts with round k * rounds. */
struct fsp_partition {
    uint64_t rounds, parts;
    uint32_t largest; /* A part with more positions, for want of rounds to cut between, is halved by position. */
    uint64_t ranks;   /* A worker fuses its parts in the order that so many ranks would. Usually 1. */
};

/* A shot's bits: `readable` bytes in memory, or else at `offset` for `read`. */
struct fsp_shot {
    const uint8_t *bytes;
    size_t readable;
    farspan_batch_reader read;
    void *context;
    uint64_t offset;
    bool by_position; /* The bits are in the order of positions, even if those are not detector numbers. */
};

struct fsp_result {
    uint8_t *prediction;
    int64_t weight;
    bool matched;
};

/* Called after each fusion of parts [first, middle) and [middle, end). */
typedef void (*fsp_fusion_observer)(void *context, const struct fsp_solver *solver, uint64_t first, uint64_t middle,
                                    uint64_t end);

struct fsp_worker {
    _Alignas(64) struct fsp_fuser fuser;
    const farspan_graph *graph;
    struct fsp_partition partition;
    bool verify;
    bool weights; /* Whether the caller wants them. */
    fsp_fusion_observer observer;
    void *observer_context;

    struct fsp_store own_store;
    struct fsp_patch patch;
    struct fsp_answer answer;
    FSP_ARRAY(uint8_t) fetched;   /* Bits that were read, or that had too few bytes after them. */
    FSP_ARRAY(uint8_t) reordered; /* A shot in the order of positions. */
    FSP_ARRAY(uint64_t) events;   /* A shot's detectors, for the checker. */

    /* For whoever schedules the worker. */
    FSP_ARRAY(struct fsp_tile) tile; /* None, or one. */
    FSP_ARRAY(uint8_t) chunk;
    FSP_ARRAY(uint8_t) results;
    uint64_t correlated_for;
};

/* The partition for `workers` workers, with parts of `rounds` rounds, or of the decoder's choice for 0. */
struct fsp_partition fsp_partition_choose(const farspan_graph *graph, uint64_t rounds, size_t workers);

/* `worker` is zeroed or was used before. */
void fsp_worker_reset(struct fsp_worker *worker, const farspan_graph *graph, struct fsp_partition partition,
                      bool verify);
void fsp_worker_release(struct fsp_worker *worker);

static inline size_t fsp_shot_bytes(const farspan_graph *graph)
{
    return ((size_t)graph->positions + 7) / 8;
}

static inline size_t fsp_prediction_bytes(const farspan_graph *graph)
{
    return (size_t)(graph->info.observables + 7) / 8;
}

/* Whether a shot needs only fsp_worker_decode_plain(). */
static inline bool fsp_worker_is_plain(const struct fsp_worker *worker)
{
    const farspan_graph *graph = worker->graph;
    return worker->partition.parts == 1 && graph->positions <= worker->partition.largest && !worker->verify &&
           !graph->correlated && !graph->position_of && graph->info.observables <= 64;
}

/* Turns the solver's totals into a result. */
static inline void fsp_result_from_mask(const farspan_graph *graph, bool matched, int64_t weight, uint64_t mask,
                                        struct fsp_result *result)
{
    mask = matched ? mask ^ fsp_load_word(graph->base_prediction) : 0;
    for (size_t k = 0, bytes = fsp_prediction_bytes(graph); k < bytes; k++, mask >>= 8)
        result->prediction[k] = (uint8_t)mask;
    result->weight = matched ? weight + graph->base_weight : 0;
    result->matched = matched;
}

/* Decodes a shot whose bytes can be read 8 past their end, and keeps no record of it. */
void fsp_worker_decode_plain(struct fsp_worker *worker, const uint8_t *bits, struct fsp_result *result);

/* Decodes a shot alone: all of the steps below. */
void fsp_worker_decode(struct fsp_worker *worker, const struct fsp_shot *shot, struct fsp_result *result);

/* Solves and fuses parts [first, end). `final` says that no pass follows. */
fsp_ref fsp_worker_solve(struct fsp_worker *worker, struct fsp_store *store, const struct fsp_shot *shot,
                         uint64_t first, uint64_t end, bool final);

/* Solves one part. `bits` is as for fsp_solver_start_part(). */
fsp_ref fsp_worker_solve_range(struct fsp_worker *worker, struct fsp_store *store, struct fsp_range range,
                               const uint8_t *bits, bool all_events);

/* Goes back to the graph's weights, with those in worker->patch.set. */
void fsp_worker_uncorrelate(struct fsp_worker *worker);

/* Takes the weights for a second pass from the whole solution of the first, which the worker's weights gave. */
void fsp_worker_correlate(struct fsp_worker *worker, const struct fsp_store *store, fsp_ref root);

/* Reads the result from the shot's whole solution, and checks it if the worker is to. */
void fsp_worker_conclude(struct fsp_worker *worker, const struct fsp_store *store, fsp_ref root,
                         const struct fsp_shot *shot, struct fsp_result *result);

#endif
