/* The schedule for short shots: whichever worker is free takes the next few, whole. */
#include <string.h>

#include "farspan/atomic.h"
#include "farspan/collective.h"
#include "farspan/rma.h"
#include "match/decode/decoder.h"

#define CHUNK_BYTES 65536       /* Of events: enough to hide the cost of taking and reading them. */
#define CHUNKS_PER_WORKER 32    /* At least, where there are shots enough, so that workers end together. */
#define RESULT_BYTES (4U << 20) /* How much rank 0 receives between two meetings of the ranks. */

/* Where the results of consecutive shots go. */
struct outputs {
    uint8_t *predictions;
    int64_t *weights;
    bool *unmatched;
};

struct deal {
    farspan_decoder *decoder;
    const farspan_batch *batch;
    size_t first, count, grain; /* The shots being dealt, and how many at a time. */
};

struct chunk {
    const struct deal *deal;
    struct fsp_worker *worker;
    size_t first, count; /* In the batch. */
    struct outputs outputs;
};

static struct outputs outputs_from(struct outputs outputs, size_t shot, size_t prediction_bytes)
{
    return (struct outputs){outputs.predictions ? outputs.predictions + shot * prediction_bytes : NULL,
                            outputs.weights ? outputs.weights + shot : NULL, outputs.unmatched + shot};
}

static size_t result_bytes(const struct fsp_worker *worker)
{
    return (worker->weights ? sizeof(int64_t) : 0) + sizeof(bool) + fsp_prediction_bytes(worker->graph);
}

/* Lays the outputs of `count` shots over count * result_bytes() bytes. */
static struct outputs outputs_in(void *bytes, size_t count, const struct fsp_worker *worker)
{
    bool *unmatched = (bool *)((int64_t *)bytes + (worker->weights ? count : 0));
    return (struct outputs){(uint8_t *)(unmatched + count), worker->weights ? bytes : NULL, unmatched};
}

/* The chunk's shots in memory, with 8 bytes after their strides. */
static const uint8_t *chunk_events(const struct chunk *chunk)
{
    struct fsp_worker *worker = chunk->worker;
    struct fsp_shot shot = fsp_batch_shot(chunk->deal->decoder, chunk->deal->batch, chunk->first);
    size_t room = chunk->count * chunk->deal->batch->stride + 8;
    size_t bytes = (chunk->count - 1) * chunk->deal->batch->stride + fsp_shot_bytes(worker->graph);
    if (shot.bytes && room <= shot.readable)
        return shot.bytes;
    FSP_RESERVE(worker->chunk, room);
    memset(worker->chunk.at + bytes, 0, room - bytes);
    if (shot.bytes)
        memcpy(worker->chunk.at, shot.bytes, bytes);
    else if (shot.read && bytes > 0)
        fsp_check(shot.read(shot.context, shot.offset, bytes, worker->chunk.at));
    return worker->chunk.at;
}

static inline void keep_result(struct outputs outputs, size_t shot, struct fsp_result result)
{
    outputs.unmatched[shot] = !result.matched;
    if (outputs.weights)
        outputs.weights[shot] = result.weight;
}

static void decode_singly(struct fsp_worker *worker, const uint8_t *bits, size_t stride, size_t count,
                          struct outputs outputs)
{
    size_t prediction_bytes = fsp_prediction_bytes(worker->graph);
    bool plain = fsp_worker_is_plain(worker);
    for (size_t k = 0; k < count; k++, bits += stride) {
        struct fsp_result result = {.prediction = outputs_from(outputs, k, prediction_bytes).predictions};
        if (plain)
            fsp_worker_decode_plain(worker, bits, &result);
        else
            fsp_worker_decode(worker, &(struct fsp_shot){bits, .readable = fsp_shot_bytes(worker->graph) + 8}, &result);
        keep_result(outputs, k, result);
    }
}

static void decode_tile(struct fsp_worker *worker, const uint8_t *bits, size_t stride, struct outputs outputs)
{
    if (worker->tile.count == 0)
        memset(FSP_PUSH(worker->tile), 0, sizeof *worker->tile.at);
    struct fsp_tile *tile = worker->tile.at;
    fsp_tile_lay(tile, worker->graph, stride, worker->weights);
    size_t shots = tile->shots;
    if (!fsp_tile_solve(tile, bits)) {
        decode_singly(worker, bits, stride, shots, outputs);
        return;
    }
    worker->fuser.stats.parts += shots;
    worker->fuser.stats.events += tile->solver.seeds.count;
    const farspan_graph graph = *worker->graph; /* A copy, which the stores below are known not to change. */
    for (size_t k = 0; k < shots; k++) {
        struct fsp_result result = {.prediction = outputs_from(outputs, k, fsp_prediction_bytes(&graph)).predictions};
        fsp_result_from_mask(&graph, true, tile->weights[k], tile->masks[k], &result);
        keep_result(outputs, k, result);
    }
}

/* How many shots are decoded at once. */
static size_t tile_shots(const struct fsp_worker *worker, size_t stride)
{
    return fsp_worker_is_plain(worker) ? FSP_MAX(fsp_tile_shots(worker->graph, stride), 1) : 1;
}

static void decode_chunk(void *context)
{
    struct chunk *chunk = context;
    struct fsp_worker *worker = chunk->worker;
    const uint8_t *bits = chunk_events(chunk);
    size_t stride = chunk->deal->batch->stride, prediction_bytes = fsp_prediction_bytes(worker->graph);
    size_t done = 0, together = tile_shots(worker, stride);
    for (; together > 1 && done + together <= chunk->count; done += together)
        decode_tile(worker, bits + done * stride, stride, outputs_from(chunk->outputs, done, prediction_bytes));
    decode_singly(worker, bits + done * stride, stride, chunk->count - done,
                  outputs_from(chunk->outputs, done, prediction_bytes));
}

static farspan_status decode_range(void *context, size_t begin, size_t end, int thread)
{
    const struct deal *deal = context;
    const farspan_batch *batch = deal->batch;
    struct outputs all = {batch->predictions, batch->weights, batch->unmatched};
    struct chunk chunk = {deal, &deal->decoder->workers[thread], begin, end - begin,
                          outputs_from(all, begin, fsp_prediction_bytes(deal->decoder->graph))};
    return fsp_guard(decode_chunk, &chunk);
}

/* Takes chunks from rank 0's counter, and puts their results in rank 0's store. */
static void take_chunks(void *context)
{
    struct chunk *chunk = context;
    const struct deal *deal = chunk->deal;
    struct fsp_worker *worker = chunk->worker;
    size_t prediction_bytes = fsp_prediction_bytes(worker->graph);
    FSP_RESERVE(worker->results, deal->grain * result_bytes(worker));
    chunk->outputs = outputs_in(worker->results.at, deal->grain, worker);
    for (;;) {
        uint64_t first;
        fsp_check(farspan_atomic_add_u64(0, &deal->decoder->mailbox->next_shot, deal->grain, &first));
        if (first >= deal->count)
            break;
        chunk->first = deal->first + first;
        chunk->count = FSP_MIN(deal->grain, deal->count - first);
        decode_chunk(chunk);
        struct outputs from = chunk->outputs;
        struct outputs to =
            outputs_from(outputs_in(deal->decoder->store.bytes, deal->count, worker), first, prediction_bytes);
        fsp_check(farspan_put(0, to.predictions, from.predictions, chunk->count * prediction_bytes));
        fsp_check(farspan_put(0, to.unmatched, from.unmatched, chunk->count * sizeof(bool)));
        fsp_check(farspan_put(0, to.weights, from.weights, from.weights ? chunk->count * sizeof(int64_t) : 0));
    }
    fsp_check(farspan_quiet());
}

static farspan_status take_chunks_on_thread(void *context, size_t begin, size_t end, int thread)
{
    (void)begin, (void)end;
    const struct deal *deal = context;
    struct chunk chunk = {deal, .worker = &deal->decoder->workers[thread]};
    return fsp_guard(take_chunks, &chunk);
}

static void keep_results(const struct deal *deal)
{
    const farspan_batch *batch = deal->batch;
    const struct fsp_worker *worker = deal->decoder->workers;
    size_t prediction_bytes = fsp_prediction_bytes(worker->graph);
    struct outputs from = outputs_in(deal->decoder->store.bytes, deal->count, worker);
    memcpy(batch->unmatched + deal->first, from.unmatched, deal->count * sizeof(bool));
    if (prediction_bytes > 0)
        memcpy(batch->predictions + deal->first * prediction_bytes, from.predictions, deal->count * prediction_bytes);
    if (from.weights)
        memcpy(batch->weights + deal->first, from.weights, deal->count * sizeof(int64_t));
}

static farspan_status deal_to_ranks(struct deal *deal)
{
    farspan_decoder *decoder = deal->decoder;
    size_t shots = deal->batch->shots, each = result_bytes(decoder->workers), most = RESULT_BYTES / each + 1;
    farspan_status status = fsp_decoder_reserve(decoder, most * each);
    for (deal->first = 0; status == FARSPAN_OK && deal->first < shots; deal->first += deal->count) {
        deal->count = FSP_MIN(most, shots - deal->first);
        if (deal->first > 0) /* Rank 0 has emptied its store and reset its counter. */
            status = farspan_barrier(farspan_team_world());
        if (status == FARSPAN_OK)
            status = farspan_executor_for(decoder->executor, decoder->threads, 1, take_chunks_on_thread, deal);
        status = fsp_decoder_agree(decoder, status);
        decoder->mailbox->next_shot = 0; /* Plain: the ranks meet between this and any atomic on it. */
        if (status == FARSPAN_OK && decoder->family.parent < 0)
            keep_results(deal);
    }
    return status;
}

farspan_status fsp_deal_shots(farspan_decoder *decoder, const farspan_batch *batch)
{
    size_t workers = decoder->threads * (size_t)decoder->family.ranks;
    size_t grain = CHUNK_BYTES / FSP_MAX(batch->stride, result_bytes(decoder->workers));
    if (workers > 1)
        grain = FSP_MIN(grain, batch->shots / (workers * CHUNKS_PER_WORKER));
    size_t together = tile_shots(decoder->workers, batch->stride);
    struct deal deal = {decoder, batch, 0, batch->shots, FSP_MAX(grain / together, 1) * together};
    if (fsp_decoder_spans_ranks(decoder))
        return deal_to_ranks(&deal);
    return farspan_executor_for(decoder->executor, batch->shots, deal.grain, decode_range, &deal);
}
