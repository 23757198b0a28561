/* One-sided accesses with device memory. */
#include "runtime/gpu/window.h"

#include "exec/gpu/staging.h"
#include "runtime/gpu/ferry.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* The most data in one packet, a multiple of every element. With its errand it fills a staging buffer. */
#define PIECE (4 * FSP_MIB - FSP_KIB)

enum action { PUT, GET, ACCUMULATE, ATOMIC };

/* What a part's owner is asked to do at `address`. The data of a put or an accumulation follows it, packed. */
struct errand {
    alignas(16) enum action action;
    uint64_t address;
    struct fsp_shape shape;
    struct fsp_atomic atomic; /* An accumulation has only its type and operation. */
};

static pthread_mutex_t atomics_lock = PTHREAD_MUTEX_INITIALIZER;

static farspan_status update(const char *call, const struct errand *errand, const void *values, void *old)
{
    size_t len = errand->shape.block;
    void *target = fsp_pointer_from(errand->address), *buffer = NULL;
    farspan_operator op;
    farspan_status status = fsp_staging_take(call, len, &buffer);
    if (status == FARSPAN_OK && errand->action == ACCUMULATE)
        status = farspan_operator_of(errand->atomic.type, errand->atomic.op, &op);
    pthread_mutex_lock(&atomics_lock);
    if (status == FARSPAN_OK)
        status = fsp_memory_copy(call, NULL, buffer, target, len);
    if (status == FARSPAN_OK && errand->action == ACCUMULATE) {
        op.combine(op.context, buffer, values, len / op.size);
    } else if (status == FARSPAN_OK) {
        uint64_t before = 0;
        memcpy(&before, buffer, len);
        uint64_t after = fsp_engine_host.apply(&errand->atomic, before);
        memcpy(buffer, &after, len);
        memcpy(old, &before, len);
    }
    if (status == FARSPAN_OK)
        status = fsp_memory_copy(call, NULL, target, buffer, len);
    pthread_mutex_unlock(&atomics_lock);
    fsp_staging_give(buffer);
    return status;
}

static size_t reply_size(const struct errand *errand)
{
    return errand->action == GET || errand->action == ATOMIC ? fsp_shape_size(&errand->shape) : 0;
}

static farspan_status run_errand(const char *call, const struct errand *errand, void *reply)
{
    struct fsp_located here = fsp_locate_buffer(fsp_pointer_from(errand->address));
    if (errand->action == PUT)
        return fsp_shape_copy(call, NULL, here, fsp_on_host(errand + 1), &errand->shape);
    if (errand->action == GET)
        return fsp_shape_copy(call, NULL, fsp_on_host(reply), here, &errand->shape);
    return update(call, errand, errand + 1, reply);
}

void fsp_deliver_device(const struct fsp_packet *header, const void *payload, size_t len)
{
    (void)len;
    if (header->detail) {
        fsp_ferry_deliver(header, payload);
        return;
    }
    static const char call[] = "an access to a window, at its target";
    void *reply = NULL;
    farspan_status status = fsp_staging_take(call, reply_size(payload), &reply);
    if (status == FARSPAN_OK)
        status = run_errand(call, payload, reply);
    if (status == FARSPAN_OK)
        fsp_send_reply(header->source, header->word[0], status, reply, reply_size(payload));
    else
        fsp_send_reply(header->source, header->word[0], status, farspan_last_error(), strlen(farspan_last_error()) + 1);
    fsp_staging_give(reply);
}

/* Has `rank` run an errand that is followed by `len` bytes, and waits for it. */
static farspan_status ask(const char *call, int rank, const struct errand *errand, size_t len, void *reply)
{
    if (rank == fsp_job.rank)
        return run_errand(call, errand, reply);
    farspan_request request;
    fsp_transfer_init(&request, call, rank);
    request.buffer = reply;
    request.capacity = reply_size(errand);
    struct fsp_packet header = {.kind = FSP_PACKET_DEVICE, .flags = FSP_URGENT, .word = {(uintptr_t)&request}};
    farspan_status status = fsp_check_may_wait(call);
    if (status == FARSPAN_OK)
        status = fsp_check_alive(call, rank);
    if (status == FARSPAN_OK)
        status = fsp_packet_send(call, rank, &header, errand, sizeof *errand + len);
    return status != FARSPAN_OK ? status : fsp_request_finish(&request, NULL);
}

/* An access that passes through a host buffer, piece by piece. */
struct passage {
    const char *call;
    struct errand model;
    bool on_device; /* The part is. */
    struct fsp_place place;
    struct fsp_located buffer;
};

/* The same as an errand, for a part in host memory. */
static farspan_status reach_host_part(const struct passage *passage, struct fsp_place place, struct errand *errand)
{
    const struct fsp_shape *shape = &errand->shape;
    if (errand->action == ACCUMULATE)
        return fsp_far_accumulate(passage->call, place, errand + 1,
                                  shape->block / farspan_type_size(errand->atomic.type), errand->atomic.type,
                                  errand->atomic.op);
    if (errand->action == PUT)
        return shape->ndims
                   ? fsp_far_put_strided(passage->call, place, errand + 1, shape->block, shape->ndims, shape->dims)
                   : fsp_far_put(passage->call, place, errand + 1, shape->block, NULL);
    return shape->ndims ? fsp_far_get_strided(passage->call, place, errand + 1, shape->block, shape->ndims, shape->dims)
                        : fsp_far_get(passage->call, place, errand + 1, shape->block, NULL);
}

static farspan_status pass_piece(void *context, ptrdiff_t dest, ptrdiff_t src, const struct fsp_shape *piece)
{
    const struct passage *passage = context;
    bool gets = passage->model.action == GET;
    size_t len = fsp_shape_size(piece);
    struct fsp_shape packing = fsp_shape_packing(piece), unpacking = fsp_shape_unpacking(piece);
    struct fsp_place place = fsp_place_after(passage->place, (size_t)(gets ? src : dest));
    struct fsp_located buffer = fsp_located_after(passage->buffer, gets ? dest : src);
    void *memory = NULL;
    farspan_status status = fsp_staging_take(passage->call, sizeof(struct errand) + len, &memory);
    if (status != FARSPAN_OK)
        return status;
    struct errand *errand = memory;
    *errand = passage->model;
    errand->address = place.address;
    errand->shape = gets ? packing : unpacking;
    if (!gets)
        status = fsp_shape_copy(passage->call, NULL, fsp_on_host(errand + 1), buffer, &packing);
    if (status == FARSPAN_OK)
        status = passage->on_device ? ask(passage->call, place.rank, errand, gets ? 0 : len, errand + 1)
                                    : reach_host_part(passage, place, errand);
    if (status == FARSPAN_OK && gets)
        status = fsp_shape_copy(passage->call, NULL, buffer, fsp_on_host(errand + 1), &unpacking);
    fsp_staging_give(memory);
    return status;
}

static farspan_status pass(const char *call, const farspan_window *window, int rank, struct fsp_place place,
                           const void *buffer, const struct errand *model)
{
    struct passage passage = {call, *model, window && window->devices && window->devices[rank].on_device, place,
                              fsp_locate_buffer(buffer)};
    return fsp_shape_cut(&model->shape, PIECE, pass_piece, &passage);
}

farspan_status fsp_device_transfer(const char *call, const farspan_window *window, int rank, struct fsp_place place,
                                   bool puts, void *buffer, size_t block, int ndims, const farspan_dim *dims)
{
    struct fsp_shape shape = fsp_shape_of(block, ndims, dims);
    struct fsp_gpu_place local;
    farspan_status status = fsp_memory_check(call, "buffer", buffer, shape.ndims ? block : shape.block, &local);
    if (status != FARSPAN_OK || (status = fsp_check_alive(call, place.rank)) != FARSPAN_OK)
        return status;
    struct fsp_located here = {buffer, local.device}, there = fsp_on_host(place.pointer);
    if (window && window->devices && window->devices[rank].reach.address)
        there = fsp_located_after(window->devices[rank].reach,
                                  (ptrdiff_t)(place.address - window->parts[rank].place.address));
    if (there.address)
        return fsp_shape_copy(call, NULL, puts ? there : here, puts ? here : there, &shape);
    return pass(call, window, rank, place, buffer, &(struct errand){.action = puts ? PUT : GET, .shape = shape});
}

farspan_status fsp_device_accumulate(const char *call, const farspan_window *window, int rank, struct fsp_place to,
                                     const void *src, size_t count, farspan_type type, farspan_op op)
{
    struct errand model = {
        .action = ACCUMULATE, .shape = {.block = count * farspan_type_size(type)}, .atomic = {.type = type, .op = op}};
    struct fsp_gpu_place local;
    farspan_status status = fsp_memory_check(call, "source", src, model.shape.block, &local);
    return status != FARSPAN_OK ? status : pass(call, window, rank, to, src, &model);
}

farspan_status fsp_device_atomic(const char *call, struct fsp_place word, const struct fsp_atomic *atomic, void *old)
{
    struct errand errand = {ATOMIC, word.address, {.block = farspan_type_size(atomic->type)}, *atomic};
    uint64_t before;
    farspan_status status = ask(call, word.rank, &errand, 0, &before);
    if (status == FARSPAN_OK && old)
        memcpy(old, &before, errand.shape.block);
    return status;
}
