/* Executors on GPUs. Such an executor is a stream: calls queue work on it and return, and the work runs in order. A
 * fault in queued work is reported by a later call, at the latest by one that waits. Loops and tasks
 * (farspan/executor.h) run on the calling thread, as on an inline executor, and do not wait for the stream.
 *
 * Every call but a launch also takes a host executor, which does its work at once. So the same code runs with no GPU.
 * All calls are local and thread-safe, and need no job; one thread at a time may record an event. */
#ifndef FARSPAN_STREAM_H
#define FARSPAN_STREAM_H

#include <farspan/memory.h>

FARSPAN_BEGIN_DECLS

/** Makes an executor with a new stream, which does not wait for the vendor's default stream. For FARSPAN_NO_DEVICE it
 *  makes an inline executor. farspan_executor_destroy() waits for the queued work. */
FARSPAN_API farspan_status farspan_executor_create_device(int device, farspan_executor **executor);

/** Makes an executor on the caller's cudaStream_t or hipStream_t of `device`. The stream may be the default one, must
 *  outlive the executor, and is never destroyed by Farspan. */
FARSPAN_API farspan_status farspan_executor_adopt_stream(int device, void *stream, farspan_executor **executor);

/** The executor's device and its stream; FARSPAN_NO_DEVICE and NULL for one on the host. */
FARSPAN_API int farspan_executor_device(const farspan_executor *executor);
FARSPAN_API void *farspan_executor_stream(const farspan_executor *executor);

/** Waits for all the work queued so far; or says whether it is done. */
FARSPAN_API farspan_status farspan_executor_wait(farspan_executor *executor);
FARSPAN_API farspan_status farspan_executor_test(farspan_executor *executor, bool *finished);

/** Queues the caller's kernels on `stream`, and returns cudaGetLastError() or hipGetLastError(). It is called at once,
 *  on the calling thread, with the executor's device current. */
typedef int farspan_launch_fn(void *context, void *stream);

/** Fails with FARSPAN_ERR_DEVICE if `launch` returns an error, and with FARSPAN_ERR_UNSUPPORTED on the host. */
FARSPAN_API farspan_status farspan_executor_launch(farspan_executor *executor, farspan_launch_fn *launch,
                                                   void *context);

/** Memory that a kernel uses, and how to move it if it is managed. */
typedef struct {
    const void *address;
    size_t len;
    farspan_prefetch prefetch;
} farspan_operand;

/** A launch between the prefetches that its `count` operands ask for. */
FARSPAN_API farspan_status farspan_executor_launch_with(farspan_executor *executor, farspan_launch_fn *launch,
                                                        void *context, const farspan_operand *operands, size_t count);

/** A mark in an executor's work. One that was never recorded counts as reached. */
typedef struct farspan_event farspan_event;

/** Makes an event for the executors of `device`, which may be FARSPAN_NO_DEVICE. */
FARSPAN_API farspan_status farspan_event_create(int device, farspan_event **event);

/** Frees `event`, which may be NULL, without waiting for it. */
FARSPAN_API void farspan_event_destroy(farspan_event *event);

/** Moves `event` to the end of the work queued on `executor` so far. Earlier waits for it are not affected. */
FARSPAN_API farspan_status farspan_event_record(farspan_event *event, farspan_executor *executor);

/** Waits until `event` is reached; or says whether it is. */
FARSPAN_API farspan_status farspan_event_wait(farspan_event *event);
FARSPAN_API farspan_status farspan_event_test(farspan_event *event, bool *reached);

/** Makes the later work of `executor`, which may be on another device, wait for `event`. */
FARSPAN_API farspan_status farspan_executor_after(farspan_executor *executor, farspan_event *event);

/** Waits for two recorded events of one device, and gives the time from `start` to `end`. */
FARSPAN_API farspan_status farspan_event_elapsed(farspan_event *start, farspan_event *end, double *seconds);

FARSPAN_END_DECLS
#endif
