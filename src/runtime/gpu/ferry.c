#include "runtime/gpu/ferry.h"

#include "exec/gpu/memory.h"
#include "exec/gpu/staging.h"
#include "exec/gpu/stream.h"
#include "runtime/memory/segment.h"

#include <stdio.h>
#include <stdlib.h>

/* One thread at a time has it: the request's owner until the message matches, and then whoever delivers its packets. */
struct fsp_ferry {
    const char *call;
    farspan_executor *executor; /* NULL for a receiver on the host, which needs no slots either. */
    char *buffer, *slots;
    size_t len;

    /* For a receiver. */
    farspan_request *request;
    struct fsp_origin origin;
    size_t offset;
    struct fsp_completion arrival;

    farspan_status status; /* The first failure. No copy is started after it. */
    char message[FSP_MESSAGE_SIZE];
};

/* A packet's detail, and its words. An offer that fails has the message as its payload. */
enum { ASK_HOST = 1, ASK_FERRY, OFFER };
enum { ADDRESS, RECEIVER, OFFSET, STATUS };

static void record(struct fsp_ferry *ferry, farspan_status status)
{
    if (ferry->status == FARSPAN_OK && status != FARSPAN_OK) {
        ferry->status = status;
        snprintf(ferry->message, sizeof ferry->message, "%s", farspan_last_error());
    }
}

static char *slot_at(const struct fsp_ferry *ferry, size_t offset)
{
    return ferry->slots + offset % (2 * FSP_STAGING_PIECE);
}

static size_t piece_at(const struct fsp_ferry *ferry, size_t offset)
{
    return fsp_min(ferry->len - offset, FSP_STAGING_PIECE);
}

/* Waits for the copy of the piece before, and starts this one's, if there is such a piece. */
static void carry(struct fsp_ferry *ferry, bool down, size_t offset)
{
    record(ferry, fsp_stream_wait(ferry->call, ferry->executor));
    if (ferry->status != FARSPAN_OK || offset >= ferry->len)
        return;
    char *slot = slot_at(ferry, offset), *place = ferry->buffer + offset;
    record(ferry, fsp_memory_copy(ferry->call, ferry->executor, down ? slot : place, down ? place : slot,
                                  piece_at(ferry, offset)));
}

farspan_status fsp_ferry_open(const char *call, bool sends, int device, void *buffer, size_t len,
                              struct fsp_ferry **ferry)
{
    struct fsp_ferry *made = malloc(sizeof *made);
    if (!made)
        return farspan_fail(FARSPAN_ERR_NOMEM, "%s: no memory for a message's record", call);
    *made = (struct fsp_ferry){.call = call, .buffer = buffer, .len = len};
    record(made, fsp_default_stream_wait(call, device));
    if (made->status == FARSPAN_OK)
        record(made, fsp_staging_take(call, 2 * FSP_STAGING_PIECE, (void **)&made->slots));
    if (made->status == FARSPAN_OK)
        record(made, farspan_executor_create_device(device, &made->executor));
    if (sends)
        carry(made, true, 0);
    if (made->status != FARSPAN_OK)
        return fsp_ferry_close(made);
    *ferry = made;
    return FARSPAN_OK;
}

farspan_status fsp_ferry_close(struct fsp_ferry *ferry)
{
    record(ferry, fsp_stream_wait(ferry->call, ferry->executor));
    farspan_executor_destroy(ferry->executor);
    fsp_staging_give(ferry->slots);
    farspan_status status = ferry->status;
    if (status != FARSPAN_OK)
        farspan_fail(status, "%s", ferry->message);
    free(ferry);
    return status;
}

/* After either of these two, another thread may have the ferry. */
static void finish(const struct fsp_ferry *ferry)
{
    ferry->request->completion.finish(&ferry->request->completion);
}

/* A sender on the host is asked too, so that pieces which arrive at once do not nest calls or hold up other packets. */
static void ask(const struct fsp_ferry *ferry)
{
    struct fsp_packet header = {
        .kind = FSP_PACKET_DEVICE,
        .flags = FSP_URGENT,
        .detail = ferry->origin.ferried ? ASK_FERRY : ASK_HOST,
        .word = {[ADDRESS] = ferry->origin.address, [RECEIVER] = (uintptr_t)ferry, [OFFSET] = ferry->offset}};
    fsp_packet_answer(ferry->request->source, &header, NULL, 0);
}

/* The receiver has the piece before the one that it asks for, so that slot is free for the piece after. */
static void offer(const struct fsp_packet *asked)
{
    size_t offset = asked->word[OFFSET];
    struct fsp_packet header = {
        .kind = FSP_PACKET_DEVICE,
        .flags = FSP_URGENT,
        .detail = OFFER,
        .word = {[ADDRESS] = asked->word[ADDRESS] + offset, [RECEIVER] = asked->word[RECEIVER]}};
    const char *message = NULL;
    if (asked->detail == ASK_FERRY) {
        struct fsp_ferry *ferry = fsp_pointer_from(asked->word[ADDRESS]);
        carry(ferry, true, offset + FSP_STAGING_PIECE);
        header.word[ADDRESS] = (uintptr_t)slot_at(ferry, offset);
        header.word[STATUS] = ferry->status;
        message = ferry->status == FARSPAN_OK ? NULL : ferry->message;
    }
    fsp_packet_answer(asked->source, &header, message, message ? strlen(message) + 1 : 0);
}

static void arrive(struct fsp_completion *arrival)
{
    struct fsp_ferry *ferry = FSP_CONTAINER(arrival, struct fsp_ferry, arrival);
    if (ferry->executor)
        carry(ferry, false, ferry->offset);
    ferry->offset += FSP_STAGING_PIECE;
    if (ferry->status == FARSPAN_OK && ferry->offset < ferry->len)
        ask(ferry);
    else
        finish(ferry);
}

static void take(const struct fsp_packet *offered, const char *message)
{
    struct fsp_ferry *ferry = fsp_pointer_from(offered->word[RECEIVER]);
    farspan_request *request = ferry->request;
    if (offered->word[STATUS] != FARSPAN_OK) {
        record(ferry, farspan_fail((farspan_status)offered->word[STATUS], "%s: on rank %d, %s", ferry->call,
                                   offered->source, message));
        finish(ferry);
        return;
    }
    size_t len = piece_at(ferry, ferry->offset);
    char *dest = ferry->executor ? slot_at(ferry, ferry->offset) : ferry->buffer + ferry->offset;
    if (fsp_far_get(ferry->call, fsp_place_remote(offered->source, offered->word[ADDRESS], len), dest, len,
                    &ferry->arrival) != FARSPAN_OK)
        fsp_request_lose(request, offered->source);
}

void fsp_ferry_deliver(const struct fsp_packet *header, const void *payload)
{
    if (header->detail == OFFER)
        take(header, payload);
    else
        offer(header);
}

/* The bytes are in this process, perhaps only for the length of the call. One of the two ends has an executor. */
static void copy_at_once(struct fsp_ferry *ferry)
{
    const void *src = fsp_pointer_from(ferry->origin.address);
    const struct fsp_ferry *sender = ferry->origin.ferried ? src : NULL;
    farspan_executor *executor = sender && !ferry->executor ? sender->executor : ferry->executor;
    record(ferry, fsp_memory_copy(ferry->call, executor, ferry->buffer, sender ? sender->buffer : src, ferry->len));
    record(ferry, fsp_stream_wait(ferry->call, executor));
    finish(ferry);
}

void fsp_ferry_accept(farspan_request *request, struct fsp_origin origin, size_t len)
{
    if (!request->ferry && !(request->ferry = calloc(1, sizeof *request->ferry)))
        fsp_job_fatal("there is no memory for the record of a message from a GPU");
    struct fsp_ferry *ferry = request->ferry;
    ferry->call = request->call;
    ferry->buffer = request->buffer;
    ferry->len = len;
    ferry->request = request;
    ferry->origin = origin;
    ferry->arrival.finish = arrive;
    if (!origin.remote) {
        copy_at_once(ferry);
        return;
    }
    atomic_store_explicit(&request->server, request->source, memory_order_seq_cst); /* See `server`. */
    ask(ferry);
}
