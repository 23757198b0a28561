#include "commands.h"
#include "job.h"
#include "node/presence.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

void fsp_job_fail(struct fsp_launched_job *job, int exit_status, const char *format, ...)
{
    if (job->failed)
        return;
    job->failed = true;
    job->exit_status = exit_status;
    va_list args;
    va_start(args, format);
    vsnprintf(job->verdict, sizeof job->verdict, format, args);
    va_end(args);
}

static struct fsp_rank_slot *slot_of(const struct fsp_launched_job *job, int rank)
{
    return &job->node.control->slots[rank];
}

void fsp_job_judge_exit(struct fsp_launched_job *job, int rank, int wait_status)
{
    const char *program = job->processes[rank].program->argv[0];
    if (WIFSIGNALED(wait_status)) {
        int signal = WTERMSIG(wait_status);
        const char *name = sigabbrev_np(signal);
        fsp_job_fail(job, FSP_EXIT_SIGNAL + signal, "rank %d (%s) was killed by signal %d (SIG%s, %s)", rank, program,
                     signal, name ? name : "RT", strsignal(signal));
        return;
    }
    int status = WEXITSTATUS(wait_status);
    enum fsp_rank_state state = fsp_slot_state(slot_of(job, rank));
    if (job->exec_errors[rank]) {
        fsp_job_fail(job, status, "rank %d cannot run '%s': %s", rank, program, strerror(job->exec_errors[rank]));
    } else if (state == FSP_RANK_ABORTED) {
        fsp_job_fail(job, status, "rank %d (%s) aborted the job with status %d", rank, program, status);
    } else if (status != 0 && state != FSP_RANK_FINALIZED) {
        fsp_job_fail(job, status, "rank %d (%s) exited with status %d", rank, program, status);
    } else {
        /* After an orderly finalisation a status is the program's answer, and the other ranks are left to finish. */
        fsp_node_mark_exited(&job->node, rank);
        if (job->exit_status == 0 && !job->failed)
            job->exit_status = status;
    }
}

static void fail_for_wait(struct fsp_launched_job *job, int waiter)
{
    const struct fsp_rank_slot *slot = slot_of(job, waiter);
    int lost = (int)((unsigned)slot->waiting_for % (unsigned)job->options->ranks); /* A rank can write anything here. */
    fsp_job_fail(job, job->exit_status ? job->exit_status : EXIT_FAILURE,
                 "rank %d has %s, but rank %d still waits in %.*s", lost,
                 job->processes[lost].pid ? "finalised" : "exited", waiter, FSP_CALL_NAME_SIZE, slot->waiting_in);
}

static bool has_left(const struct fsp_launched_job *job, int rank)
{
    enum fsp_rank_state state = fsp_slot_state(slot_of(job, rank));
    return state == FSP_RANK_FINALIZING || state == FSP_RANK_EXITED;
}

static void mark_counters(struct fsp_launched_job *job)
{
    for (int rank = 0; rank < job->options->ranks; rank++) { /* These loads pair with node/presence. */
        job->processes[rank].wakeups = atomic_load_explicit(&slot_of(job, rank)->wakeups, memory_order_seq_cst);
        job->processes[rank].stalls = atomic_load_explicit(&slot_of(job, rank)->stalls, memory_order_seq_cst);
    }
}

/* Some rank has left, and all that remain wait for signals from no rank in particular. A round is over when each of
 * them has stalled twice, so has tried its condition in between, and no wait has ended. After one round nobody is
 * running; the second shows that nobody was signalled just before that. Returns a waiting rank, or -1. */
static int find_deadlock(struct fsp_launched_job *job)
{
    int waiter = -1;
    bool round_over = true, woke = false;
    for (int rank = job->options->ranks - 1; rank >= 0; rank--) {
        const struct fsp_process *mark = &job->processes[rank];
        struct fsp_rank_slot *slot = slot_of(job, rank);
        if (!has_left(job, rank)) {
            waiter = rank;
            round_over &= atomic_load_explicit(&slot->stalls, memory_order_seq_cst) >= mark->stalls + 2;
        }
        woke |= atomic_load_explicit(&slot->wakeups, memory_order_seq_cst) != mark->wakeups;
    }
    if (!woke && !round_over)
        return -1;
    mark_counters(job);
    job->stalled_rounds = woke || waiter < 0 ? 0 : job->stalled_rounds + 1;
    return job->stalled_rounds >= 2 ? waiter : -1;
}

void fsp_job_judge_waits(struct fsp_launched_job *job)
{
    for (int rank = 0; rank < job->options->ranks; rank++)
        if (fsp_slot_state(slot_of(job, rank)) == FSP_RANK_STRANDED)
            fail_for_wait(job, rank);
    int waiter = find_deadlock(job);
    if (waiter >= 0)
        fail_for_wait(job, waiter);
}
