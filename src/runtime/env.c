#include <farspan/env.h>

#include "node/presence.h"
#include "runtime/job.h"
#include "runtime/launch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct fsp_job fsp_job;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the two below, and opening and closing the job. */
static unsigned long references;
static bool launched;

farspan_status fsp_job_check(const char *call)
{
    if (fsp_job_ready())
        return FARSPAN_OK;
    return farspan_fail(FARSPAN_ERR_NOT_INITIALIZED, "%s: called before farspan_init() or after farspan_finalize()",
                        call);
}

static farspan_status open_job(void)
{
    struct fsp_node *node = &fsp_job.node;
    farspan_status status;
    if (!node->control) { /* The control block stays for the life of the process, which may initialise again. */
        launched = fsp_launch_detected();
        if ((status = fsp_launch_connect(node)) != FARSPAN_OK)
            return status;
    }
    if ((status = fsp_heap_open()) != FARSPAN_OK)
        return status;
    int size = node->control->size;
    fsp_job.heap_of = calloc((size_t)size, sizeof *fsp_job.heap_of);
    if (!fsp_job.heap_of) {
        status = farspan_fail(FARSPAN_ERR_NOMEM, "no memory for a table of %d ranks", size);
        goto close_heap;
    }
    if ((status = fsp_node_join(node)) != FARSPAN_OK)
        goto free_table;
    for (int rank = 0; rank < size; rank++)
        fsp_job.heap_of[rank] = fsp_node_heap(node, rank);
    fsp_job.rank = node->rank;
    fsp_job.size = size;
    fsp_job.heap = fsp_job.heap_of[node->rank];
    fsp_teams_open();
    atomic_store_explicit(&fsp_job.ready, true, memory_order_release); /* Pairs with fsp_job_ready(). */
    return FARSPAN_OK;

free_table:
    free(fsp_job.heap_of);
close_heap:
    fsp_heap_close();
    return status;
}

static void close_job(void)
{
    fsp_node_depart(&fsp_job.node);
    atomic_store_explicit(&fsp_job.ready, false, memory_order_release); /* Pairs with fsp_job_ready(). */
    fsp_job.size = 0;
    fsp_shared_close();
    fsp_node_leave(&fsp_job.node);
    free(fsp_job.heap_of);
    fsp_heap_close();
}

farspan_status farspan_init(void)
{
    pthread_mutex_lock(&lock);
    farspan_status status = references > 0 ? FARSPAN_OK : open_job();
    if (status == FARSPAN_OK)
        references++;
    pthread_mutex_unlock(&lock);
    return status == FARSPAN_OK ? status : farspan_fail(status, "%s: %s", __func__, farspan_last_error());
}

farspan_status farspan_finalize(void)
{
    pthread_mutex_lock(&lock);
    farspan_status status = fsp_job_check(__func__);
    if (status == FARSPAN_OK && --references == 0)
        close_job();
    pthread_mutex_unlock(&lock);
    return status;
}

void farspan_abort(int exit_status)
{
    fflush(stdout);
    fflush(stderr);
    if (fsp_job_ready())
        fsp_slot_set_state(&fsp_job.node.control->slots[fsp_job.node.rank], FSP_RANK_ABORTED);
    _exit(exit_status);
}

const char *farspan_version(void)
{
    return FSP_VERSION;
}

bool farspan_initialized(void)
{
    return fsp_job_ready();
}

bool farspan_launched(void)
{
    pthread_mutex_lock(&lock);
    bool result = launched || fsp_launch_detected();
    pthread_mutex_unlock(&lock);
    return result;
}

int farspan_rank(void)
{
    return fsp_job_ready() ? fsp_job.rank : -1;
}

int farspan_size(void)
{
    return fsp_job_ready() ? fsp_job.size : -1;
}

int farspan_node_rank(void)
{
    return fsp_job_ready() ? fsp_job.node.rank : -1;
}

int farspan_node_size(void)
{
    return fsp_job_ready() ? fsp_job.node.control->size : -1;
}

/* Without an engine, a job is one node. */
int farspan_node_count(void)
{
    return fsp_job_ready() ? 1 : -1;
}

int farspan_node_of(int rank)
{
    return rank >= 0 && rank < farspan_size() ? 0 : -1;
}
