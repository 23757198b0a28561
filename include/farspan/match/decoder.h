/* Decoding whole shots. Bits are packed as in Stim's b8 format: bit k is (byte[k / 8] >> k % 8) & 1. */
#ifndef FARSPAN_MATCH_DECODER_H
#define FARSPAN_MATCH_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "farspan/match/graph.h"
#include "farspan/match/solution.h"
#include "farspan/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Holds search state, so only one thread at a time may call it. */
typedef struct farspan_decoder farspan_decoder;
struct farspan_executor;

/** All zero, or NULL, gives the defaults. */
typedef struct {
    struct farspan_executor *executor; /**< Its workers share the work. NULL is the calling thread alone. */
    bool across_ranks;                 /**< So do all ranks of the job: create, decode and destroy are collective. */
    uint64_t rounds_per_partition;     /**< Cut every shot into parts this long. With 0 the decoder chooses. */
    bool verify;                       /**< Check every answer with farspan_solution_verify(). */
} farspan_decoder_options;

/** Copies `len` bytes, from `offset` in a batch's events, to `bytes`. Called from several threads at once. */
typedef farspan_status (*farspan_batch_reader)(void *context, uint64_t offset, size_t len, uint8_t *bytes);

/** Shots in, answers out. Across ranks, every rank offers the same shots, reads only its share of them, and only rank
 *  0's outputs are used. */
typedef struct {
    size_t shots;
    size_t stride;             /**< Bytes from one shot to the next. Bits past the last detector are ignored. */
    const uint8_t *events;     /**< The shots, or NULL to fetch them piece by piece with `read`. */
    farspan_batch_reader read; /**< Its failure is the failure of the call. */
    void *context;
    uint8_t *predictions; /**< Out: (observables + 7) / 8 bytes a shot. */
    int64_t *weights;     /**< Out, or NULL: integer weights. NULL lets the decoder skip events that cannot matter. */
    bool *unmatched;      /**< Out, or NULL: the shot has no solution. Its prediction and weight are then 0. */
} farspan_batch;

/** Totals since the decoder was made. Across ranks, rank 0 has those of the job. */
typedef struct {
    uint64_t shots;
    uint64_t parts; /**< A shot that is not cut is one part. */
    uint64_t fusions;
    uint64_t cross_node_fusions;
    uint64_t cross_node_bytes; /**< What fusions fetched from other nodes. */
    uint64_t cross_node_gets;  /**< The round trips in which they did. */
    uint64_t events;           /**< Detection events that were matched, or failed to be. */
    uint64_t reopened_events;  /**< Those whose groups a fusion opened again, counted once a fusion. */
} farspan_decoder_stats;

/** An edge of the graph and the real weight, 0 or more, that it has for one shot. */
typedef struct {
    farspan_pair edge;
    double weight;
} farspan_reweight;

/** `graph` and the executor must outlive the decoder. */
FARSPAN_API farspan_status farspan_decoder_create(const farspan_graph *graph, const farspan_decoder_options *options,
                                                  farspan_decoder **decoder);

/** Frees `decoder`, which may be NULL. */
FARSPAN_API void farspan_decoder_destroy(farspan_decoder *decoder);

/** Decodes a batch. If a shot has no solution and `batch->unmatched` is NULL, it decodes the others and then fails
 *  with FARSPAN_ERR_ARG. A failed check gives FARSPAN_ERR_VERIFY. Across ranks, all get the same status and message. */
FARSPAN_API farspan_status farspan_decoder_decode(farspan_decoder *decoder, const farspan_batch *batch);

/** Solves one shot, given as its detectors with events in any order, and gives the whole solution. It runs on the
 *  calling thread and is never collective. `*solution` is valid until the next call on `decoder`. */
FARSPAN_API farspan_status farspan_decoder_solve(farspan_decoder *decoder, const uint64_t *events, size_t event_count,
                                                 const farspan_reweight *reweights, size_t reweight_count,
                                                 const farspan_solution **solution);

/** Valid as long as `decoder` is. */
FARSPAN_API const farspan_decoder_stats *farspan_decoder_totals(const farspan_decoder *decoder);

#ifdef __cplusplus
}
#endif

#endif
