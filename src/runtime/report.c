#include "runtime/report.h"

#include "runtime/collective/round.h"
#include "runtime/departure.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOK_NS = 40000000,         /* The least time between two looks at whether the rank is blocked. */
    LONELY_WAIT_NS = 300000000, /* After this, a blocked job of one rank is taken to be so for good. */
    MOST_NAMED = 8,
};

/* Guards our slot's `waiting_in` and `waiting_for` among our threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Names the members on this node that have not entered the round. */
static void describe_group(const farspan_team *team, FILE *text)
{
    int missing = 0;
    for (int i = 0; i < team->local.size; i++)
        missing += !fsp_group_has_arrived(&team->local, i);
    for (int i = 0, named = 0; i < team->local.size && named < MOST_NAMED; i++)
        if (!fsp_group_has_arrived(&team->local, i))
            fprintf(text, "%s %d",
                    named++       ? ","
                    : missing > 1 ? " for ranks"
                                  : " for rank",
                    team->members[team->local.members[i]]);
    if (missing > MOST_NAMED)
        fprintf(text, " and %d more", missing - MOST_NAMED);
}

static void describe(const struct fsp_wait *wait, char line[FSP_WAIT_TEXT_SIZE])
{
    const struct fsp_need *need = &wait->need;
    memset(line, 0, FSP_WAIT_TEXT_SIZE);
    FILE *text = fmemopen(line, FSP_WAIT_TEXT_SIZE - 1, "w");
    if (!text)
        return;
    fputs(wait->call, text);
    if (need->kind == FSP_NEEDS_RANK || need->kind == FSP_NEEDS_PROCESS)
        fprintf(text, " for rank %d", need->rank);
    else if (need->kind == FSP_NEEDS_ANY)
        fputs(" for any rank", text);
    else if (need->kind == FSP_NEEDS_GROUP)
        describe_group(need->team, text);
    if (need->tagged && need->tag >= 0)
        fprintf(text, " with tag %d", need->tag);
    fclose(text);
}

/* A rank that has left, for choice one that failed; or -1. */
static int find_departed(void)
{
    int found = -1;
    for (int rank = fsp_job.size - 1; fsp_any_departure() && rank >= 0; rank--) {
        farspan_rank_state state = fsp_state_of(rank);
        if (state == FARSPAN_RANK_FAILED)
            return rank;
        found = state == FARSPAN_RANK_STOPPED ? rank : found;
    }
    return found;
}

static void begin_report(struct fsp_wait *wait, struct fsp_rank_slot *slot)
{
    wait->reported = true;
    wait->yielding = wait->need.kind == FSP_NEEDS_ANY && fsp_tolerates_loss(&wait->need);
    wait->stalemates = atomic_load_explicit(&slot->stalemates, memory_order_seq_cst);
    atomic_fetch_add_explicit(&slot->yielding, wait->yielding, memory_order_seq_cst);
    atomic_fetch_add_explicit(&slot->sleepers, 1, memory_order_seq_cst);
}

void fsp_report_wait(struct fsp_wait *wait)
{
    struct fsp_rank_slot *slot = fsp_node_slot(&fsp_job.node);
    int64_t now = fsp_now_ns();
    bool first = !wait->reported;
    if (!first && now - wait->looked_ns < LOOK_NS)
        return;
    wait->looked_ns = now;
    if (first)
        begin_report(wait, slot);
    int departed = first ? -1 : find_departed();
    char line[FSP_WAIT_TEXT_SIZE];
    describe(wait, line);
    if (pthread_mutex_trylock(&lock) == 0) {
        memcpy(slot->waiting_in, line, sizeof line);
        slot->waiting_for = departed;
        pthread_mutex_unlock(&lock);
    }
    if (departed >= 0 && wait->yielding &&
        atomic_load_explicit(&slot->stalemates, memory_order_seq_cst) != wait->stalemates)
        wait->lost = departed;
    if (first || (departed < 0 && !fsp_job.checking) || !fsp_other_threads_asleep())
        return;
    atomic_fetch_add_explicit(&slot->stalls, 1, memory_order_seq_cst);
    if (fsp_job.size == 1 && !fsp_job.node.control->launcher && wait->waiter.waited_ns > LONELY_WAIT_NS)
        fsp_job_fatal("every rank is blocked\n  rank 0 waits in %s", line);
}

void fsp_report_activity(void)
{
    atomic_fetch_add_explicit(&fsp_node_slot(&fsp_job.node)->wakeups, 1, memory_order_seq_cst);
}

void fsp_report_wait_over(struct fsp_wait *wait)
{
    struct fsp_rank_slot *slot = fsp_node_slot(&fsp_job.node);
    fsp_report_activity();
    atomic_fetch_sub_explicit(&slot->yielding, wait->yielding, memory_order_seq_cst);
    atomic_fetch_sub_explicit(&slot->sleepers, 1, memory_order_seq_cst);
    wait->reported = false;
}

void fsp_report_stranded(const char *call, int rank)
{
    pthread_mutex_lock(&lock); /* For good: the first report stands. */
    if (!fsp_job.node.control->launcher)
        fsp_job_fatal("rank %d has %s, but rank %d still waits in %s", rank,
                      fsp_state_of(rank) == FARSPAN_RANK_FAILED ? "failed" : "finalised", fsp_job.rank, call);
    struct fsp_rank_slot *slot = fsp_node_slot(&fsp_job.node);
    slot->waiting_for = rank;
    snprintf(slot->waiting_in, sizeof slot->waiting_in, "%s", call);
    fsp_slot_set_state(slot, FSP_RANK_STRANDED);
    fflush(stdout);
    for (;;)
        pause();
}
