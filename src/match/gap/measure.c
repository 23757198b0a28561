/* The gaps of a batch. A worker takes a few shots at a time through every split. */
#include <stdlib.h>

#include "farspan/executor.h"
#include "match/gap/finder.h"
#include "match/support/bits.h"

#define CHUNK_BYTES 16384   /* Of events: enough to hide the cost of making decoders. */
#define CHUNKS_PER_WORKER 8 /* At least, where there are shots enough, so that workers end together. */

struct measurement {
    const farspan_gap_finder *finder;
    const farspan_batch *batch;
    int64_t *gaps;
};

struct chunk {
    const struct measurement *measurement;
    size_t first, count;
    const uint8_t *events;
    farspan_decoder *decoder;
    FSP_ARRAY(uint8_t) fetched;
    FSP_ARRAY(uint8_t) shots; /* Those of the split in hand. */
    FSP_ARRAY(uint8_t) parities;
    FSP_ARRAY(int64_t) lightest;
    FSP_ARRAY(int64_t) other;
};

static void fetch_events(struct chunk *chunk)
{
    const farspan_batch *batch = chunk->measurement->batch;
    size_t offset = chunk->first * batch->stride;
    size_t bytes = (chunk->count - 1) * batch->stride + chunk->measurement->finder->shot_bytes;
    if (batch->events) {
        chunk->events = batch->events + offset;
    } else if (batch->read && bytes > 0) {
        FSP_RESERVE(chunk->fetched, bytes);
        fsp_check(batch->read(batch->context, offset, bytes, chunk->fetched.at));
        chunk->events = chunk->fetched.at;
    }
}

static bool has_event(const struct chunk *chunk, size_t shot, uint32_t member)
{
    const struct measurement *measurement = chunk->measurement;
    struct fsp_gap_member node = measurement->finder->members.at[member];
    return fsp_bit(chunk->events + shot * measurement->batch->stride, node.detector) != node.flipped;
}

static bool is_solvable(const struct chunk *chunk, size_t shot)
{
    const farspan_gap_finder *finder = chunk->measurement->finder;
    bool odd = false;
    for (size_t c = 0; c < finder->closed.count && !odd; c++)
        for (uint32_t k = 0; k < finder->closed.at[c].count; k++)
            odd ^= has_event(chunk, shot, finder->closed.at[c].first + k);
    return !odd;
}

/* The hub joins distant rounds, so cutting the shot would gain nothing. */
static void decode(struct chunk *chunk, const farspan_graph *graph, size_t stride, int64_t *weights)
{
    farspan_decoder_destroy(chunk->decoder);
    chunk->decoder = NULL;
    farspan_decoder_options options = {.rounds_per_partition = UINT64_MAX};
    fsp_check(farspan_decoder_create(graph, &options, &chunk->decoder));
    farspan_batch batch = {chunk->count, stride, chunk->shots.at, .predictions = chunk->parities.at,
                           .weights = weights};
    fsp_check(farspan_decoder_decode(chunk->decoder, &batch));
}

static void weigh_both_parities(struct chunk *chunk, const struct fsp_gap_split *split)
{
    size_t stride = (farspan_graph_describe(split->forced)->detectors + 7) / 8;
    FSP_RESERVE(chunk->shots, chunk->count * stride);
    memset(chunk->shots.at, 0, chunk->count * stride);
    for (size_t shot = 0; shot < chunk->count; shot++)
        for (uint32_t k = 0; k < split->component.count; k++)
            if (has_event(chunk, shot, split->component.first + k))
                fsp_bit_toggle(chunk->shots.at + shot * stride, k);
    decode(chunk, split->free, stride, chunk->lightest.at);
    for (size_t shot = 0; shot < chunk->count; shot++)
        if (!chunk->parities.at[shot])
            fsp_bit_toggle(chunk->shots.at + shot * stride, split->component.count);
    decode(chunk, split->forced, stride, chunk->other.at);
}

static void measure_chunk(void *context)
{
    struct chunk *chunk = context;
    const farspan_gap_finder *finder = chunk->measurement->finder;
    int64_t *gaps = chunk->measurement->gaps + chunk->first;
    fetch_events(chunk);
    FSP_RESERVE(chunk->parities, chunk->count);
    FSP_RESERVE(chunk->lightest, chunk->count);
    FSP_RESERVE(chunk->other, chunk->count);
    for (size_t shot = 0; shot < chunk->count; shot++)
        gaps[shot] = is_solvable(chunk, shot) ? FARSPAN_GAP_INFINITE : FARSPAN_GAP_UNMATCHED;
    for (size_t s = 0; s < finder->splits.count; s++) {
        weigh_both_parities(chunk, &finder->splits.at[s]);
        for (size_t shot = 0; shot < chunk->count; shot++)
            gaps[shot] = FSP_MIN(gaps[shot], chunk->other.at[shot] - chunk->lightest.at[shot]);
    }
}

static farspan_status measure_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    struct chunk chunk = {context, begin, .count = end - begin};
    farspan_status status = fsp_guard(measure_chunk, &chunk);
    farspan_decoder_destroy(chunk.decoder);
    void *arrays[] = {chunk.fetched.at, chunk.shots.at, chunk.parities.at, chunk.lightest.at, chunk.other.at};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
    return status;
}

farspan_status farspan_gap_finder_measure(const farspan_gap_finder *finder, farspan_executor *executor,
                                          const farspan_batch *batch, int64_t *gaps)
{
    if (!finder || !batch)
        return farspan_fail(FARSPAN_ERR_ARG, "gaps: %s is NULL", finder ? "the batch" : "the finder");
    if (batch->shots == 0)
        return FARSPAN_OK;
    if (!gaps)
        return farspan_fail(FARSPAN_ERR_ARG, "gaps: the output is NULL");
    if (!batch->events && !batch->read && finder->shot_bytes > 0)
        return farspan_fail(FARSPAN_ERR_ARG, "gaps: the batch has neither events nor a reader");
    if (batch->stride < finder->shot_bytes)
        return farspan_fail(FARSPAN_ERR_ARG, "gaps: shots are %zu bytes apart, but the detectors take %zu",
                            batch->stride, finder->shot_bytes);

    farspan_executor *own = NULL;
    farspan_status status = executor ? FARSPAN_OK : farspan_executor_create_inline(&own);
    size_t workers = (size_t)farspan_executor_workers(executor), grain = CHUNK_BYTES / FSP_MAX(batch->stride, 1);
    if (workers > 1)
        grain = FSP_MIN(grain, batch->shots / (workers * CHUNKS_PER_WORKER));
    struct measurement measurement = {finder, batch, gaps};
    if (status == FARSPAN_OK)
        status =
            farspan_executor_for(own ? own : executor, batch->shots, FSP_MAX(grain, 1), measure_range, &measurement);
    farspan_executor_destroy(own);
    return status;
}
