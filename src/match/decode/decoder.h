/* A decoder is a set of workers, on the threads of one rank or of all, and one of two schedules for them. */
#ifndef FSP_MATCH_DECODER_H
#define FSP_MATCH_DECODER_H

#include "farspan/executor.h"
#include "match/decode/family.h"
#include "match/decode/worker.h"

#define FSP_SPREAD_SHOTS 256 /* How many cut shots are worked on between two meetings of the ranks. */

/* The symmetric memory of a decoder that spans ranks. */
struct fsp_mailbox {
    uint64_t next_shot; /* On rank 0: the first that has not been dealt. */
    farspan_decoder_stats totals;
    struct fsp_inbox { /* One for each child in the tree of fusions between ranks. */
        uint64_t signal;
        fsp_ref pieces[FSP_SPREAD_SHOTS];
    } inboxes[];
};

struct farspan_decoder {
    const farspan_graph *graph;
    struct fsp_partition partition;
    farspan_executor *executor, *own_executor;
    size_t threads;
    struct fsp_worker *workers;
    farspan_decoder_stats totals;

    struct fsp_family family; /* Of one rank, unless the decoder spans several. */
    struct fsp_mailbox *mailbox;
    uint64_t messages;      /* How many times each child has signalled. */
    struct fsp_store store; /* Cut shots: their pieces. Dealt shots: rank 0's results. Symmetric across ranks. */
    FSP_ARRAY(fsp_ref) pieces;
    struct fsp_first_pass { /* What a cut shot's first pass changes. The threads of a rank share it. */
        fsp_cause_list memory;
        struct fsp_causes causes;
    } first_passes[FSP_SPREAD_SHOTS];
    FSP_ARRAY(bool) unmatched;
    struct fsp_single *single; /* For farspan_decoder_solve(). */
};

static inline bool fsp_decoder_spans_ranks(const farspan_decoder *decoder)
{
    return decoder->family.ranks > 1;
}

/* Gives all ranks the status of the lowest that failed. */
farspan_status fsp_decoder_agree(const farspan_decoder *decoder, farspan_status status);

/* Makes the store hold `bytes` or more, and loses its content. Collective. */
farspan_status fsp_decoder_reserve(farspan_decoder *decoder, size_t bytes);

/* The schedules. Both are collective. On rank 0, `batch` has `unmatched`; on others, no output. */
farspan_status fsp_deal_shots(farspan_decoder *decoder, const farspan_batch *batch);
farspan_status fsp_spread_shots(farspan_decoder *decoder, const farspan_batch *batch);

/* Makes farspan_decoder_solve() fuse in the order that `ranks` ranks would. Call it before the first shot. */
static inline void fsp_decoder_imitate_ranks(farspan_decoder *decoder, uint64_t ranks)
{
    decoder->partition.ranks = ranks;
}

void fsp_single_destroy(struct fsp_single *single);

static inline struct fsp_shot fsp_batch_shot(const farspan_decoder *decoder, const farspan_batch *batch, size_t shot)
{
    size_t offset = shot * batch->stride;
    if (!batch->events)
        return (struct fsp_shot){.read = batch->read, .context = batch->context, .offset = offset};
    return (struct fsp_shot){batch->events + offset,
                             .readable = (batch->shots - 1 - shot) * batch->stride + fsp_shot_bytes(decoder->graph)};
}

#endif
