/* The schedule for cut shots. Each rank has a run of consecutive parts, and each of its threads a run of those. Their
 * pieces are fused in a tree: within a thread, between threads, and then between ranks, where a child that is done
 * signals its parent. The ranks meet only after a whole set of shots, to reuse their stores. */
#include <stdio.h>
#include <string.h>

#include "farspan/collective.h"
#include "farspan/env.h"
#include "farspan/rma.h"
#include "farspan/signal.h"
#include "match/decode/decoder.h"

#define SET_BYTES (8U << 20) /* Expected size of the pieces of one set of shots, on all ranks together. */
#define PART_BYTES 512       /* What a part and its fusion take with few events. */
#define MESSAGE_BYTES 1024

struct spread {
    farspan_decoder *decoder;
    const farspan_batch *batch;
    size_t first, count; /* The set of shots. Shot k has decoder->pieces[k * runs ...], the first of which ends as the
                            rank's piece. */
    uint64_t first_part, parts;
    size_t runs; /* This rank's parts are solved in this many runs. */

    bool store_full; /* The set failed, and for no other reason on any rank. */
    bool final;
    const fsp_ref *first_pass; /* In a second pass: each shot's whole solution from the first. */
    size_t step;               /* Runs this far apart are being fused, */
    const fsp_ref *arrived;    /* or else a child's pieces. */
    bool from_other_node;
    void (*task)(const struct spread *spread, struct fsp_worker *worker, size_t index);
};

struct tasks {
    const struct spread *spread;
    struct fsp_worker *worker;
    size_t begin, end;
};

static void run_tasks(void *context)
{
    const struct tasks *tasks = context;
    for (size_t index = tasks->begin; index < tasks->end; index++)
        tasks->spread->task(tasks->spread, tasks->worker, index);
}

static farspan_status run_tasks_on_thread(void *context, size_t begin, size_t end, int thread)
{
    const struct spread *spread = context;
    struct tasks tasks = {spread, &spread->decoder->workers[thread], begin, end};
    return fsp_guard(run_tasks, &tasks);
}

static farspan_status run(struct spread *spread, size_t count,
                          void (*task)(const struct spread *, struct fsp_worker *, size_t))
{
    spread->task = task;
    return farspan_executor_for(spread->decoder->executor, count, 1, run_tasks_on_thread, spread);
}

/* Finds what the shot's first pass changes, and moves that from the worker to the decoder. */
static void correlate(const struct spread *spread, struct fsp_worker *worker, size_t shot)
{
    struct fsp_first_pass *kept = &spread->decoder->first_passes[shot];
    fsp_worker_correlate(worker, &spread->decoder->store, spread->first_pass[shot]);
    fsp_cause_list spare = kept->memory;
    *kept = (struct fsp_first_pass){worker->patch.added, worker->patch.causes};
    worker->patch.added = spare;
    fsp_worker_uncorrelate(worker);
}

/* In a second pass, gives the worker the shot's weights. */
static void take_weights(const struct spread *spread, struct fsp_worker *worker, size_t shot)
{
    if (!spread->first_pass || worker->correlated_for == shot + 1)
        return;
    fsp_patch_borrow(&worker->patch, spread->decoder->first_passes[shot].causes);
    fsp_terrain_use_patch(&worker->fuser.solver.terrain, &worker->patch);
    worker->correlated_for = shot + 1;
}

static void solve_run(const struct spread *spread, struct fsp_worker *worker, size_t index)
{
    farspan_decoder *decoder = spread->decoder;
    size_t shot = index / spread->runs, number = index % spread->runs;
    uint64_t first = spread->first_part + fsp_first_part(number, spread->parts, spread->runs);
    uint64_t end = spread->first_part + fsp_first_part(number + 1, spread->parts, spread->runs);
    struct fsp_shot bits = fsp_batch_shot(decoder, spread->batch, spread->first + shot);
    if (first < end)
        take_weights(spread, worker, shot);
    decoder->pieces.at[index] = fsp_worker_solve(worker, &decoder->store, &bits, first, end, spread->final);
}

static size_t pairs_of_runs(const struct spread *spread)
{
    return (spread->runs + spread->step - 1) / (2 * spread->step);
}

static void fuse_runs(const struct spread *spread, struct fsp_worker *worker, size_t index)
{
    size_t shot = index / pairs_of_runs(spread), number = index % pairs_of_runs(spread) * 2 * spread->step;
    fsp_ref *left = &spread->decoder->pieces.at[shot * spread->runs + number];
    take_weights(spread, worker, shot);
    *left = fsp_fuse(&worker->fuser, &spread->decoder->store, *left, left[spread->step]);
}

static void fuse_child(const struct spread *spread, struct fsp_worker *worker, size_t shot)
{
    fsp_ref *own = &spread->decoder->pieces.at[shot * spread->runs], arrived = spread->arrived[shot];
    if (*own != FSP_NO_PIECE && arrived != FSP_NO_PIECE) {
        take_weights(spread, worker, shot);
        worker->fuser.stats.cross_node_fusions += spread->from_other_node;
    }
    *own = fsp_fuse(&worker->fuser, &spread->decoder->store, *own, arrived);
}

static void conclude(const struct spread *spread, struct fsp_worker *worker, size_t shot)
{
    farspan_decoder *decoder = spread->decoder;
    const farspan_batch *batch = spread->batch;
    size_t number = spread->first + shot, prediction_bytes = fsp_prediction_bytes(decoder->graph);
    struct fsp_shot bits = fsp_batch_shot(decoder, batch, number);
    struct fsp_result result = {.prediction = prediction_bytes ? batch->predictions + number * prediction_bytes : NULL};
    if (worker->verify || decoder->graph->info.observables > 64)
        take_weights(spread, worker, shot);
    fsp_worker_conclude(worker, &decoder->store, decoder->pieces.at[shot * spread->runs], &bits, &result);
    batch->unmatched[number] = !result.matched;
    if (batch->weights)
        batch->weights[number] = result.weight;
}

static void copy_pieces(const struct spread *spread, fsp_ref *pieces)
{
    for (size_t shot = 0; shot < spread->count; shot++)
        pieces[shot] = spread->decoder->pieces.at[shot * spread->runs];
}

/* A signal is twice the number of the message, and one more if the sender or a rank below it failed. A rank that
 * fails still signals, so that nobody waits for ever. Returns whether this rank's pieces are whole. */
static bool fuse_ranks(struct spread *spread, farspan_status *status)
{
    farspan_decoder *decoder = spread->decoder;
    const struct fsp_family *family = &decoder->family;
    uint64_t done = 2 * ++decoder->messages;
    bool whole = *status == FARSPAN_OK;
    for (int k = 0; whole && k < family->child_count; k++) {
        struct fsp_child child = family->children[k];
        const struct fsp_inbox *inbox = &decoder->mailbox->inboxes[child.inbox];
        uint64_t seen = 0;
        *status = farspan_signal_wait(child.rank, &inbox->signal, FARSPAN_CMP_GE, done, &seen);
        spread->arrived = inbox->pieces;
        spread->from_other_node = farspan_node_of(child.rank) != farspan_node_of(farspan_rank());
        if (*status == FARSPAN_OK && seen == done)
            *status = run(spread, spread->count, fuse_child);
        whole = *status == FARSPAN_OK && seen == done;
    }
    if (family->parent >= 0) {
        fsp_ref pieces[FSP_SPREAD_SHOTS];
        if (whole)
            copy_pieces(spread, pieces);
        struct fsp_inbox *inbox = &decoder->mailbox->inboxes[family->inbox];
        /* The pieces were written by plain stores, and every rank above this one may read them. */
        farspan_status visible = farspan_quiet();
        *status = *status == FARSPAN_OK ? visible : *status;
        farspan_status sent =
            farspan_put_signal(family->parent, inbox->pieces, pieces, whole ? spread->count * sizeof *pieces : 0,
                               &inbox->signal, FARSPAN_SIGNAL_SET, done + !whole);
        *status = *status == FARSPAN_OK ? sent : *status;
    }
    return whole;
}

static void reserve_pieces(void *context)
{
    const struct spread *spread = context;
    FSP_RESERVE(spread->decoder->pieces, spread->count * spread->runs);
}

/* Returns this rank's own status. */
static farspan_status run_pass(struct spread *spread)
{
    farspan_status status = fsp_guard(reserve_pieces, spread);
    if (status == FARSPAN_OK && spread->first_pass && (spread->parts > 0 || spread->decoder->family.child_count > 0))
        status = run(spread, spread->count, correlate);
    if (status == FARSPAN_OK)
        status = run(spread, spread->count * spread->runs, solve_run);
    for (spread->step = 1; status == FARSPAN_OK && spread->step < spread->runs; spread->step *= 2)
        status = run(spread, spread->count * pairs_of_runs(spread), fuse_runs);
    if (fuse_ranks(spread, &status) && spread->final && spread->decoder->family.parent < 0)
        status = run(spread, spread->count, conclude);
    return status;
}

/* Collective. Turns this rank's status into the job's. Any other failure comes before a full store. */
static farspan_status end_pass(struct spread *spread, farspan_status own)
{
    farspan_decoder *decoder = spread->decoder;
    bool lasting = own != FARSPAN_OK && !fsp_store_overflowed(&decoder->store);
    char message[MESSAGE_BYTES]; /* Agreeing replaces it with that of the lowest rank. */
    snprintf(message, sizeof message, "%s", lasting ? farspan_last_error() : "");
    farspan_status any = fsp_decoder_agree(decoder, own);
    if (any == FARSPAN_OK)
        return any;
    farspan_status other = fsp_decoder_agree(decoder, lasting ? farspan_fail(own, "%s", message) : FARSPAN_OK);
    spread->store_full = other == FARSPAN_OK;
    return spread->store_full ? any : other;
}

/* Collective. */
static farspan_status decode_set(struct spread *spread)
{
    farspan_decoder *decoder = spread->decoder;
    fsp_store_clear(&decoder->store);
    for (size_t k = 0; k < decoder->threads; k++) {
        fsp_store_forget(&decoder->workers[k].fuser.walker.reader);
        fsp_worker_uncorrelate(&decoder->workers[k]);
    }
    spread->first_pass = NULL;
    spread->final = !decoder->graph->correlated;
    farspan_status status = end_pass(spread, run_pass(spread));
    if (status != FARSPAN_OK || spread->final)
        return status;

    fsp_ref roots[FSP_SPREAD_SHOTS];
    copy_pieces(spread, roots);
    if (fsp_decoder_spans_ranks(decoder))
        status = farspan_broadcast(farspan_team_world(), roots, spread->count * sizeof *roots, 0);
    if (status != FARSPAN_OK)
        return status;
    spread->first_pass = roots;
    spread->final = true;
    status = end_pass(spread, run_pass(spread));
    spread->first_pass = NULL;
    return status;
}

/* The size of a solution is not known beforehand, and symmetric memory grows only collectively. So a set that fills a
 * store is decoded again with larger ones; the decoder keeps those. */
static farspan_status decode_set_with_room(struct spread *spread, size_t bytes)
{
    farspan_decoder *decoder = spread->decoder;
    farspan_decoder_stats before = decoder->workers[0].fuser.stats;
    for (;; bytes = 4 * decoder->store.capacity) {
        spread->store_full = false;
        farspan_status status = fsp_decoder_reserve(decoder, bytes);
        if (status == FARSPAN_OK)
            status = decode_set(spread);
        if (!spread->store_full)
            return status;
        for (size_t k = 0; k < decoder->threads; k++)
            decoder->workers[k].fuser.stats = k == 0 ? before : (farspan_decoder_stats){0};
    }
}

farspan_status fsp_spread_shots(farspan_decoder *decoder, const farspan_batch *batch)
{
    uint64_t parts = decoder->partition.parts, ranks = (uint64_t)decoder->family.ranks;
    uint64_t place = (uint64_t)decoder->family.place, first_part = fsp_first_part(place, parts, ranks);
    struct spread spread = {decoder, batch, .first_part = first_part,
                            .parts = fsp_first_part(place + 1, parts, ranks) - first_part};
    spread.runs = FSP_MAX(FSP_MIN(decoder->threads, spread.parts), 1);

    /* Half a byte a detector is about three times what a surface code takes at p = 0.001. */
    size_t shot_bytes = (decoder->graph->positions / 2 + parts * PART_BYTES) * (decoder->graph->correlated ? 4 : 1);
    size_t most = FSP_MIN(SET_BYTES / shot_bytes + 1, FSP_SPREAD_SHOTS);
    size_t bytes = (most * shot_bytes / FSP_MIN(ranks, parts) + SET_BYTES) / 64 * 64;
    farspan_status status = FARSPAN_OK;
    for (; status == FARSPAN_OK && spread.first < batch->shots; spread.first += spread.count) {
        spread.count = FSP_MIN(most, batch->shots - spread.first);
        for (size_t k = 1; k < decoder->threads; k++)
            fsp_stats_move(&decoder->workers[0].fuser.stats, &decoder->workers[k].fuser.stats);
        status = decode_set_with_room(&spread, bytes);
    }
    return status;
}
