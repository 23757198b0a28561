/* The mock's streams and events, and the copies that they carry. */
#include "inner.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Never freed, so that an event may outlive it. */
static struct stream {
    int device;
    bool alive;
    struct mock_work *first, **last;
    uint64_t queued, done;
    struct stream *older;
} * streams, *default_streams[MOCK_MOST_DEVICES];

static _Thread_local struct stream *thread_streams[MOCK_MOST_DEVICES];
static int copies_owed;

struct mark {
    struct stream *stream;
    uint64_t position;
};

struct event {
    int device;
    struct mark mark;
    double time; /* When it was first seen to be reached. */
};

static struct stream *new_stream(void)
{
    struct stream *stream = malloc(sizeof *stream);
    mock_require(stream, "the host has no room for a stream");
    *stream = (struct stream){.device = mock_current_device(), .alive = true, .last = &stream->first, .older = streams};
    return streams = stream;
}

static void advance(struct mark mark)
{
    for (struct stream *stream = mark.stream; stream && stream->done < mark.position; stream->done++) {
        struct mock_work *work = stream->first;
        stream->first = work->next;
        if (!stream->first)
            stream->last = &stream->first;
        work->run(work);
        free(work);
    }
}

static struct mark end_of(struct stream *stream)
{
    return (struct mark){stream, stream ? stream->queued : 0};
}

static struct stream *resolve(void *handle)
{
    int device = mock_current_device();
    struct stream *stream = handle, **slot = handle ? &thread_streams[device] : &default_streams[device];
    if (!handle || handle == MOCK_THREAD_STREAM)
        stream = *slot ? *slot : (*slot = new_stream());
    if (handle == MOCK_THREAD_STREAM)
        advance(end_of(default_streams[device]));
    mock_require(stream->alive && stream->device == device, "a stream is destroyed, or of another device");
    return stream;
}

void *mock_new_work(size_t size, void (*run)(struct mock_work *work))
{
    struct mock_work *work = calloc(1, size);
    mock_require(work, "the host has no room for the work");
    *work = (struct mock_work){.run = run, .device = mock_current_device()};
    return work;
}

void mock_queue(void *handle, struct mock_work *work)
{
    struct stream *stream = resolve(handle);
    *stream->last = work;
    stream->last = &work->next;
    stream->queued++;
}

int mock_drain(void *stream)
{
    advance(end_of(resolve(stream)));
    return mock_faulted ? MOCK_FAULT : 0;
}

int mock_stream_create(void **stream)
{
    int error = mock_begin();
    if (!error) {
        *stream = new_stream();
        mock_record.streams++;
    }
    return mock_end(error);
}

int mock_stream_destroy(void *stream)
{
    mock_begin_infallible();
    (void)mock_drain(stream);
    resolve(stream)->alive = false;
    mock_record.streams--;
    return mock_end(0);
}

bool mock_stream_is_alive(void *stream)
{
    return ((struct stream *)stream)->alive;
}

int mock_stream_wait(void *stream)
{
    int error = mock_begin(), fault = mock_drain(stream);
    return mock_end(error ? error : fault);
}

/* Each look lets one piece of work run, so that polling ends. */
static int poll(struct mark mark)
{
    if (!mark.stream || mark.stream->done >= mark.position)
        return mock_faulted ? MOCK_FAULT : 0;
    advance((struct mark){mark.stream, mark.stream->done + 1});
    return MOCK_NOT_READY;
}

int mock_stream_test(void *stream)
{
    int error = mock_begin();
    return mock_end(error ? error : poll(end_of(resolve(stream))));
}

struct wait {
    struct mock_work work;
    struct mark mark;
};

static void run_wait(struct mock_work *work)
{
    advance(((struct wait *)work)->mark);
}

int mock_stream_after(void *stream, void *event)
{
    int error = mock_begin();
    if (!error) {
        struct wait *wait = mock_new_work(sizeof *wait, run_wait);
        wait->mark = ((struct event *)event)->mark;
        mock_queue(stream, &wait->work);
    }
    return mock_end(error);
}

int mock_event_create(void **made)
{
    int error = mock_begin();
    struct event *event = error ? NULL : calloc(1, sizeof *event);
    if (!event)
        return mock_end(error == MOCK_FAULT ? error : MOCK_OUT_OF_MEMORY);
    event->device = mock_current_device();
    mock_record.events++;
    *made = event;
    return mock_end(0);
}

int mock_event_destroy(void *event)
{
    mock_begin_infallible();
    mock_record.events--;
    free(event);
    return mock_end(0);
}

int mock_event_record(void *handle, void *stream)
{
    int error = mock_begin();
    struct event *event = handle;
    mock_require(event->device == mock_current_device(), "an event is recorded on another device");
    if (!error)
        *event = (struct event){.device = event->device, .mark = end_of(resolve(stream))};
    return mock_end(error);
}

int mock_event_wait(void *handle)
{
    int error = mock_begin();
    struct event *event = handle;
    advance(event->mark);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (event->time == 0)
        event->time = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return mock_end(error ? error : poll(event->mark));
}

int mock_event_test(void *event)
{
    int error = mock_begin();
    return mock_end(error ? error : poll(((struct event *)event)->mark));
}

int mock_event_elapsed(void *start, void *end, float *milliseconds)
{
    int error = mock_begin();
    const struct event *first = start, *second = end;
    *milliseconds = (float)((second->time - first->time) * 1e3);
    return mock_end(first->time == 0 || second->time == 0 ? MOCK_NOT_READY : error);
}

struct copy {
    struct mock_work work;
    void *dest;
    const void *src;
    size_t len;
    bool plain_dest, plain_src, owed;
    char bytes[];
};

static void run_copy(struct mock_work *work)
{
    struct copy *copy = (struct copy *)work;
    const char *src = copy->plain_src ? copy->src : mock_reach(copy->src, copy->len, MOCK_COPY);
    char *dest = copy->plain_dest ? copy->dest : mock_reach(copy->dest, copy->len, MOCK_COPY);
    mock_require(dest >= src + copy->len || src >= dest + copy->len, "the ranges of a copy overlap");
    memcpy(dest, src, copy->len);
    copies_owed -= copy->owed;
}

void mock_queue_result(void *stream, void *dest, const void *bytes, size_t len)
{
    struct copy *copy = mock_new_work(sizeof *copy + len, run_copy);
    *copy = (struct copy){copy->work, dest, copy->bytes, len, .plain_src = true};
    memcpy(copy->bytes, bytes, len);
    mock_queue(stream, &copy->work);
}

/* CUDA says only that a copy with plain host memory might have been made when the call returns, so none has. */
int mock_copy(void *stream, void *dest, const void *src, size_t len)
{
    int error = mock_begin();
    if (error)
        return mock_end(error);
    struct fsp_gpu_place to = mock_place(dest), from = mock_place(src);
    bool crosses = (to.device == FARSPAN_NO_DEVICE) != (from.device == FARSPAN_NO_DEVICE);
    struct copy *copy = mock_new_work(sizeof *copy, run_copy);
    *copy = (struct copy){copy->work, dest, src, len, to.space == FARSPAN_SPACE_HOST, from.space == FARSPAN_SPACE_HOST,
                          crosses};
    mock_queue(stream, &copy->work);
    copies_owed += crosses;
    if (copies_owed > mock_record.most_copies_owed)
        mock_record.most_copies_owed = copies_owed;
    mock_record.host_bytes += crosses ? len : 0;
    mock_record.plain_bytes += crosses && (copy->plain_dest || copy->plain_src) ? len : 0;
    if (crosses && len > mock_record.largest_copy)
        mock_record.largest_copy = len;
    return mock_end(error);
}

struct call {
    struct mock_work work;
    void (*kernel)(void *data, size_t len, int value);
    void *data;
    size_t len;
    int value;
};

static void run_call(struct mock_work *work)
{
    struct call *call = (struct call *)work;
    call->kernel(call->data ? mock_reach(call->data, call->len, work->device) : NULL, call->len, call->value);
}

int mock_launch(void *stream, void (*kernel)(void *data, size_t len, int value), void *data, size_t len, int value)
{
    int error = mock_begin();
    if (!error) {
        struct call *call = mock_new_work(sizeof *call, run_call);
        *call = (struct call){call->work, kernel, data, len, value};
        mock_queue(stream, &call->work);
    }
    return mock_end(error);
}

static void set_bytes(void *data, size_t len, int byte)
{
    memset(data, byte, len);
}

int mock_set(void *stream, void *dest, int byte, size_t len)
{
    return mock_launch(stream, set_bytes, dest, len, byte);
}

static void note_prefetch(void *data, size_t len, int device)
{
    (void)len;
    mock_require(mock_place(data).space == FARSPAN_SPACE_MANAGED, "a prefetch is for managed memory");
    mock_note_hint("prefetch to %d, ", device);
}

int mock_prefetch(void *stream, const void *address, size_t len, int device)
{
    return mock_launch(stream, note_prefetch, (void *)address, len, device);
}

static void fault(void *data, size_t len, int value)
{
    (void)data, (void)len, (void)value;
    mock_faulted = true;
}

int mock_queue_fault(void *stream)
{
    return mock_launch(stream, fault, NULL, 0, 0);
}
