#include "runtime/cluster/pulse.h"

#include "base/settings.h"
#include "runtime/job.h"
#include "runtime/transport/packet.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static struct {
    pthread_t thread;
    sem_t stop;
    bool running;
    int previous, next;
    size_t patience; /* In beats; 0 for no limit. */
} pulse;

/* Our own beats since the last packet, and not the time: a job that is suspended whole misses none. It guards no data.
 */
static _Atomic size_t missed;

void fsp_deliver_pulse(const struct fsp_packet *header, const void *payload, size_t len)
{
    (void)header, (void)payload, (void)len;
    atomic_store_explicit(&missed, 0, memory_order_relaxed);
}

static bool rest(void)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec++;
    return sem_clockwait(&pulse.stop, CLOCK_MONOTONIC, &until) != 0;
}

static void *beat(void *unused)
{
    struct fsp_packet packet = {.kind = FSP_PACKET_PULSE, .source = fsp_job.rank};
    while (rest()) {
        fsp_job.engine.ops->send(fsp_job.engine.state, pulse.next, &packet, NULL, 0, false);
        if (atomic_fetch_add_explicit(&missed, 1, memory_order_relaxed) > pulse.patience && pulse.patience > 0)
            fsp_job_fatal("rank %d has been silent for %zu s, so it or its host is taken to be dead; "
                          "FARSPAN_HOST_TIMEOUT sets that time, and 0 waits for ever",
                          pulse.previous, pulse.patience);
    }
    return unused;
}

static void *follow_leader(void *unused)
{
    /* The launcher has two beats in which to do this itself, and to report the right status. */
    for (int beats = 0; rest();)
        if (fsp_slot_state(&fsp_job.node.control->slots[0]) == FSP_RANK_ABORTED && ++beats > 2)
            _exit(EXIT_FAILURE);
    return unused;
}

void fsp_pulse_start(int previous, int next)
{
    pulse.previous = previous;
    pulse.next = next;
    fsp_setting_number(FSP_SETTING_HOST_TIMEOUT, &pulse.patience); /* The ranks checked it as they met. */
    atomic_store_explicit(&missed, 0, memory_order_relaxed);
    sem_init(&pulse.stop, 0, 0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* The program's signals are for its own threads. */
    pulse.running = pthread_create(&pulse.thread, NULL, next >= 0 ? beat : follow_leader, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!pulse.running)
        fsp_job_fatal("rank %d cannot start the thread that watches the next node", fsp_job.rank);
}

void fsp_pulse_stop(void)
{
    if (!pulse.running)
        return;
    sem_post(&pulse.stop);
    pthread_join(pulse.thread, NULL);
    sem_destroy(&pulse.stop);
    pulse.running = false;
}
