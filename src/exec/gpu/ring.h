/* NCCL as a loadable module: the file gpu-nccl.so, which defines `fsp_gpu_ring`. A ring is one of its communicators.
 * An operation returns 0 or NCCL's error code, needs the ring's device entered, and only queues its work on `stream`.
 */
#ifndef FSP_EXEC_GPU_RING_H
#define FSP_EXEC_GPU_RING_H

#include "exec/gpu/driver.h"

#include <farspan/operator.h>

struct fsp_ring_id {
    char bytes[128];
};

/* What one member sends to another and receives from it. A length of 0 leaves that half out. */
struct fsp_ring_transfer {
    const void *send;
    void *receive;
    size_t send_len, receive_len;
};

/* In place of a root: every member. */
#define FSP_RING_ALL (-1)

struct fsp_gpu_ring {
    int version; /* FSP_GPU_VERSION */

    /* These four need no device. */
    void (*describe)(char *text, size_t size);
    void (*explain)(int error, char *text, size_t size);
    bool (*reduces)(farspan_type type, farspan_op op);
    int (*inspect)(void *ring, int *rank, int *size, int *device);

    int (*make_id)(struct fsp_ring_id *id);
    int (*create)(const struct fsp_ring_id *id, int rank, int size, void **ring); /* Waits for every member. */
    int (*destroy)(void *ring, bool together); /* Unless `together`, some member has no ring to destroy. */
    int (*health)(void *ring);                 /* The error that queued work has met, if any. */

    int (*reduce)(void *ring, void *stream, const void *send, void *receive, size_t count, farspan_type type,
                  farspan_op op, int root);
    int (*broadcast)(void *ring, void *stream, void *buffer, size_t len, int root);
    int (*allgather)(void *ring, void *stream, const void *send, void *receive, size_t len);
    /* All the transfers at once, one for each of the `size` members. */
    int (*exchange)(void *ring, void *stream, const struct fsp_ring_transfer *transfers, int size);
};

extern FSP_EXPORTED const struct fsp_gpu_ring fsp_gpu_ring;

#endif
