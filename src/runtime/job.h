/* This process's place in the job: the state behind the public calls. */
#ifndef FSP_RUNTIME_JOB_H
#define FSP_RUNTIME_JOB_H

#include "node/node.h"

/* Written only by the first farspan_init() and the last farspan_finalize(), but for `heap_top`. */
struct fsp_job {
    int rank;
    int size; /* 0 when not initialised, so that the test for a valid rank covers that too. */
    char *heap;
    /* The end of the highest live block. Relaxed: a thread that uses a block has been handed its address. */
    _Atomic size_t heap_top;
    char **heap_of; /* By rank: where its heap is mapped here. */
    struct fsp_node node;
    atomic_bool ready; /* Stored with release, after the rest; loaded with acquire. */
};

extern FSP_HIDDEN struct fsp_job fsp_job;

static inline bool fsp_job_ready(void)
{
    return atomic_load_explicit(&fsp_job.ready, memory_order_acquire); /* See `ready`. */
}

/* Fails with FARSPAN_ERR_NOT_INITIALIZED, in the name of `call`, unless the job is ready. */
farspan_status fsp_job_check(const char *call);

/* The parts of the runtime, which env.c opens in this order and closes in the reverse. */
void fsp_teams_open(void);
farspan_status fsp_heap_open(void);
void fsp_heap_close(void);
void fsp_shared_close(void);

#endif
