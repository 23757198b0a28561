/* Where messages meet receives. A rank has one endpoint, and so has each member of a team of threads. */
#ifndef FSP_RUNTIME_MESSAGE_ENDPOINT_H
#define FSP_RUNTIME_MESSAGE_ENDPOINT_H

#include "base/spinlock.h"
#include "runtime/job.h"

#include <farspan/request.h>

#include <pthread.h>
#include <sys/queue.h>

#define FSP_SOURCE_BUCKETS 64

TAILQ_HEAD(fsp_request_queue, farspan_request);
TAILQ_HEAD(fsp_arrival_queue, fsp_arrival);

struct fsp_endpoint {
    alignas(FSP_LINE) struct fsp_spinlock lock; /* Guards the queues. Nothing is sent or copied under it. */
    struct fsp_request_queue posted;            /* Receives that have no message yet. */
    struct fsp_request_queue unmatched;         /* Sends that wait to be received. */
    uint64_t serials;
    /* Messages that have no receive yet: all in order, and again by their source. */
    struct fsp_arrival_queue arrivals, by_source[FSP_SOURCE_BUCKETS];

    int index;        /* The rank, or the thread's number. */
    uint32_t session; /* The rank's. Always 0 for a thread. */
    struct fsp_event *doorbell;
    const struct fsp_wait_policy *policy;
    _Atomic uint32_t teams_made; /* Relaxed: it only makes names distinct. */

    /* See collective/nonblocking.c. */
    pthread_mutex_t collectives_lock;
    LIST_HEAD(, fsp_collective) collectives;
    atomic_bool stirred; /* One of them can go on. Accessed with seq_cst. */
};

extern FSP_HIDDEN struct fsp_endpoint fsp_endpoint;

void fsp_endpoint_open(struct fsp_endpoint *endpoint, int index, struct fsp_event *doorbell,
                       const struct fsp_wait_policy *policy);
void fsp_endpoint_close(struct fsp_endpoint *endpoint);

static inline bool fsp_is_stirred(struct fsp_endpoint *endpoint)
{
    return atomic_load_explicit(&endpoint->stirred, memory_order_seq_cst);
}

#endif
