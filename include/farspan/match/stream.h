/* Decoding a shot while it arrives. Little work is left for the end, however long the run, and the answer is exact. */
#ifndef FARSPAN_MATCH_STREAM_H
#define FARSPAN_MATCH_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "farspan/match/decoder.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Only one thread at a time may call a stream. A call that fails with FARSPAN_ERR_NOMEM or _LIMIT loses the shot, and
 *  the stream starts on a new one. */
typedef struct farspan_stream farspan_stream;

/** All zero, or NULL, gives the defaults. */
typedef struct {
    uint64_t rounds_per_partition; /**< Solve whenever this many rounds have arrived. With 0 the stream chooses. */
    bool weight;                   /**< Find the weight too. Without it, events that cannot matter are skipped. */
} farspan_stream_options;

typedef struct {
    bool matched;              /**< False if the shot has no solution. Prediction and weight are then 0. */
    int64_t weight;            /**< 0 unless the options asked for it. */
    double scale;              /**< Of the graph at the length that the run had. */
    const uint8_t *prediction; /**< One bit an observable, packed. Valid until the next call on the stream. */
} farspan_stream_result;

/** `graph` must outlive the stream. */
FARSPAN_API farspan_status farspan_stream_create(const farspan_graph *graph, const farspan_stream_options *options,
                                                 farspan_stream **stream);

/** Frees `stream`, which may be NULL. */
FARSPAN_API void farspan_stream_destroy(farspan_stream *stream);

/** Takes the shot's next `detectors` detectors, in the model's order and packed from bit 0 of `bits`: a round, or any
 *  other number. Fails with FARSPAN_ERR_ARG, and takes nothing, if the graph has fewer left. */
FARSPAN_API farspan_status farspan_stream_push(farspan_stream *stream, const uint8_t *bits, size_t detectors);

/** Ends the shot and makes the stream ready for another. On an open-ended graph, the number of detectors pushed
 *  tells how many periods there were. Fails with FARSPAN_ERR_ARG, and keeps the shot, if no run has that number. */
FARSPAN_API farspan_status farspan_stream_finish(farspan_stream *stream, farspan_stream_result *result);

/** Totals since the stream was made. Valid as long as `stream` is. */
FARSPAN_API const farspan_decoder_stats *farspan_stream_totals(const farspan_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
