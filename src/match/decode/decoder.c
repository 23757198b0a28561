/* Making and ending a decoder, and what a batch goes through on either schedule. */
#include "match/decode/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "farspan/atomic.h"
#include "farspan/collective.h"
#include "farspan/env.h"
#include "farspan/heap.h"

#define COUNTERS (sizeof(farspan_decoder_stats) / sizeof(uint64_t))

farspan_status fsp_decoder_agree(const farspan_decoder *decoder, farspan_status status)
{
    return fsp_decoder_spans_ranks(decoder) ? farspan_agree(farspan_team_world(), status) : status;
}

static void free_store(farspan_decoder *decoder)
{
    if (fsp_decoder_spans_ranks(decoder))
        (void)farspan_heap_free(decoder->store.bytes);
    else
        free(decoder->store.bytes);
    decoder->store.bytes = NULL;
    decoder->store.capacity = decoder->store.backed = 0;
    fsp_store_clear(&decoder->store);
}

farspan_status fsp_decoder_reserve(farspan_decoder *decoder, size_t bytes)
{
    if (bytes <= decoder->store.capacity)
        return FARSPAN_OK;
    free_store(decoder);
    void *block = NULL;
    if (fsp_decoder_spans_ranks(decoder)) {
        farspan_status status = farspan_heap_alloc(bytes, &block);
        if (status != FARSPAN_OK)
            return status;
    } else if (!(block = malloc(bytes))) {
        return farspan_fail(FARSPAN_ERR_NOMEM, "decode: no memory for %zu bytes of solved parts", bytes);
    }
    decoder->store.bytes = block;
    decoder->store.capacity = bytes;
    return FARSPAN_OK;
}

struct creation {
    farspan_decoder *decoder;
    farspan_decoder_options options;
};

static void make_workers(void *context)
{
    const struct creation *creation = context;
    farspan_decoder *decoder = creation->decoder;
    decoder->executor = creation->options.executor;
    if (!decoder->executor) {
        fsp_check(farspan_executor_create_inline(&decoder->own_executor));
        decoder->executor = decoder->own_executor;
    }
    size_t threads = (size_t)farspan_executor_workers(decoder->executor), bytes = threads * sizeof *decoder->workers;
    decoder->workers = aligned_alloc(_Alignof(struct fsp_worker), bytes);
    if (!decoder->workers)
        fsp_raise(farspan_fail(FARSPAN_ERR_NOMEM, "decoder: no memory for %zu workers", threads));
    memset(decoder->workers, 0, bytes);
    decoder->threads = threads;
    decoder->partition = fsp_partition_choose(decoder->graph, creation->options.rounds_per_partition,
                                              threads * (size_t)decoder->family.ranks);
    for (size_t k = 0; k < threads; k++)
        fsp_worker_reset(&decoder->workers[k], decoder->graph, decoder->partition, creation->options.verify);
}

/* Collective. Rank 0's partition holds for all, since ranks may differ in their threads. */
static farspan_status join_ranks(farspan_decoder *decoder, int inboxes)
{
    farspan_status status = farspan_broadcast(farspan_team_world(), &decoder->partition, sizeof decoder->partition, 0);
    if (status != FARSPAN_OK)
        return status;
    for (size_t k = 0; k < decoder->threads; k++)
        decoder->workers[k].partition = decoder->partition;
    decoder->store.rank = farspan_rank();
    void *block = NULL;
    status =
        farspan_heap_alloc_zeroed(1, sizeof *decoder->mailbox + (size_t)inboxes * sizeof(struct fsp_inbox), &block);
    decoder->mailbox = block;
    return status;
}

farspan_status farspan_decoder_create(const farspan_graph *graph, const farspan_decoder_options *options,
                                      farspan_decoder **decoder)
{
    struct creation creation = {NULL, options ? *options : (farspan_decoder_options){0}};
    if (creation.options.across_ranks && !farspan_initialized())
        return farspan_fail(FARSPAN_ERR_NOT_INITIALIZED, "decoder: across_ranks needs farspan_init()");
    bool spans = creation.options.across_ranks && farspan_size() > 1;
    struct fsp_family family = {.ranks = 1, .parent = -1};
    int inboxes = spans ? fsp_family_find(&family) : 0;
    farspan_decoder *made = creation.decoder = calloc(1, sizeof *made);

    farspan_status status;
    if (!graph || !decoder) {
        status = farspan_fail(FARSPAN_ERR_ARG, "decoder: %s is NULL", graph ? "the output" : "the graph");
    } else if (!made || inboxes < 0) {
        status = farspan_fail(FARSPAN_ERR_NOMEM, "decoder: out of memory");
    } else {
        made->graph = graph;
        made->family = family;
        made->store.fixed = true;
        status = fsp_guard(make_workers, &creation);
    }
    if (spans)
        status = farspan_agree(farspan_team_world(), status);
    if (status == FARSPAN_OK && spans)
        status = join_ranks(made, inboxes);
    if (status == FARSPAN_OK && decoder)
        *decoder = made;
    else
        farspan_decoder_destroy(made);
    return status;
}

void farspan_decoder_destroy(farspan_decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->store.bytes)
        free_store(decoder);
    if (decoder->mailbox)
        (void)farspan_heap_free(decoder->mailbox);
    for (size_t k = 0; k < decoder->threads; k++)
        fsp_worker_release(&decoder->workers[k]);
    for (size_t k = 0; k < FSP_SPREAD_SHOTS; k++)
        free(decoder->first_passes[k].memory.at);
    fsp_single_destroy(decoder->single);
    farspan_executor_destroy(decoder->own_executor);
    free(decoder->workers);
    free(decoder->pieces.at);
    free(decoder->unmatched.at);
    free(decoder);
}

const farspan_decoder_stats *farspan_decoder_totals(const farspan_decoder *decoder)
{
    return decoder ? &decoder->totals : NULL;
}

struct decoding {
    farspan_decoder *decoder;
    farspan_batch batch;
};

static void prepare_batch(void *context)
{
    struct decoding *decoding = context;
    farspan_decoder *decoder = decoding->decoder;
    farspan_batch *batch = &decoding->batch;
    size_t bytes = fsp_shot_bytes(decoder->graph);
    if (batch->shots == 0)
        return;
    if (!batch->events && !batch->read && bytes > 0)
        fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "decode: the batch has neither events nor a reader"));
    if (batch->stride < bytes)
        fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "decode: shots are %zu bytes apart, but %u detectors take %zu",
                               batch->stride, decoder->graph->positions, bytes));
    if (decoder->family.parent >= 0) {
        batch->predictions = NULL;
        batch->weights = NULL;
        batch->unmatched = NULL;
        return;
    }
    if (!batch->predictions && decoder->graph->info.observables > 0)
        fsp_raise(farspan_fail(FARSPAN_ERR_ARG, "decode: the batch has no room for predictions"));
    if (!batch->unmatched) {
        FSP_RESERVE(decoder->unmatched, batch->shots);
        batch->unmatched = decoder->unmatched.at;
    }
}

/* Collective. Tells every worker whether rank 0 wants weights. */
static farspan_status start_batch(farspan_decoder *decoder, const farspan_batch *batch, farspan_status status)
{
    uint64_t root[2] = {batch->shots, batch->weights != NULL};
    if (fsp_decoder_spans_ranks(decoder)) {
        farspan_status sent = farspan_broadcast(farspan_team_world(), root, sizeof root, 0);
        if (status == FARSPAN_OK)
            status = sent;
        if (status == FARSPAN_OK && root[0] != batch->shots)
            status = farspan_fail(FARSPAN_ERR_MISMATCH, "decode: rank %d has %zu shots, and rank 0 has %zu",
                                  farspan_rank(), batch->shots, (size_t)root[0]);
    }
    for (size_t k = 0; k < decoder->threads; k++)
        decoder->workers[k].weights = root[1];
    return fsp_decoder_agree(decoder, status);
}

/* Adds the workers' counts to this rank's totals, and to rank 0's mailbox. */
static farspan_status count_work(farspan_decoder *decoder)
{
    farspan_decoder_stats sum = {0};
    for (size_t k = 0; k < decoder->threads; k++)
        fsp_stats_move(&sum, &decoder->workers[k].fuser.stats);
    uint64_t counts[COUNTERS];
    memcpy(counts, &sum, sizeof counts);
    fsp_stats_move(&decoder->totals, &sum);
    farspan_status status = FARSPAN_OK;
    for (size_t k = 0; decoder->family.parent >= 0 && status == FARSPAN_OK && k < COUNTERS; k++)
        if (counts[k] > 0)
            status = farspan_atomic_add_u64(0, (uint64_t *)&decoder->mailbox->totals + k, counts[k], NULL);
    return status;
}

farspan_status farspan_decoder_decode(farspan_decoder *decoder, const farspan_batch *batch)
{
    if (!decoder)
        return farspan_fail(FARSPAN_ERR_ARG, "decode: the decoder is NULL");
    struct decoding decoding = {decoder, batch ? *batch : (farspan_batch){0}};
    farspan_status status =
        batch ? fsp_guard(prepare_batch, &decoding) : farspan_fail(FARSPAN_ERR_ARG, "decode: the batch is NULL");
    status = start_batch(decoder, &decoding.batch, status);
    if (status != FARSPAN_OK || !batch || batch->shots == 0)
        return status;
    status = (decoder->partition.parts > 1 ? fsp_spread_shots : fsp_deal_shots)(decoder, &decoding.batch);
    if (status != FARSPAN_OK)
        return status;

    status = count_work(decoder);
    const bool *unmatched = decoding.batch.unmatched;
    const bool *first = unmatched && !batch->unmatched ? memchr(unmatched, true, batch->shots) : NULL;
    if (first)
        status = farspan_fail(FARSPAN_ERR_ARG,
                              "decode: the shot at index %td has no solution: an odd number of its events lie in a "
                              "part of the graph with no boundary",
                              first - unmatched);
    status = fsp_decoder_agree(decoder, status);
    if (decoder->mailbox) /* No rank adds more until the next batch has met in start_batch(). */
        fsp_stats_move(&decoder->totals, &decoder->mailbox->totals);
    decoder->totals.shots += batch->shots;
    return status;
}
