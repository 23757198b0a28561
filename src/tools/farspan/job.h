/* A job, as its supervisor sees it. */
#ifndef FSP_TOOLS_JOB_H
#define FSP_TOOLS_JOB_H

#include "bind.h"
#include "node/node.h"
#include "options.h"
#include "relay.h"

#include <signal.h>

struct fsp_process {
    pid_t pid; /* 0 before it starts and once it is reaped. */
    const struct fsp_program *program;
    uint64_t stalls, wakeups; /* The slot's counters at the deadlock check's last mark. */
};

struct fsp_launched_job {
    const struct fsp_run_options *options;
    struct fsp_node node;
    struct fsp_process *processes; /* These three are by rank. */
    struct fsp_cpu_mask *masks;
    int *exec_errors;        /* Shared with the children, which leave errno here if they cannot become the program. */
    struct fsp_relay *relay; /* NULL without --tag-output. */
    sigset_t rank_signal_mask;
    int running;
    int stalled_rounds; /* See deadlock.c. */
    int64_t started_ns;

    int exit_status;
    bool answered[256]; /* By status: a rank has been named for exiting with it after finalising. */
    bool failed;        /* The job is being ended, and `verdict` says why. */
    char verdict[FSP_MESSAGE_SIZE];
    char *details; /* Lines that follow it, or NULL. */
};

/* spawn.c. Destroy the job even if creating it failed. */
farspan_status fsp_job_create(const struct fsp_run_options *options, const sigset_t *rank_signal_mask,
                              struct fsp_launched_job *job);
farspan_status fsp_job_spawn(struct fsp_launched_job *job);
void fsp_job_destroy(struct fsp_launched_job *job);

/* verdict.c: whether the job has failed, and why. The first verdict stands. */
void fsp_job_fail(struct fsp_launched_job *job, int exit_status, const char *format, ...) FARSPAN_PRINTF(3, 4);
void fsp_job_judge_exit(struct fsp_launched_job *job, int rank, int wait_status);
void fsp_job_judge_waits(struct fsp_launched_job *job);

/* deadlock.c */

/* Called at every tick: whether no rank can ever go on. It first fails any waits that would rather do that. */
bool fsp_job_find_deadlock(struct fsp_launched_job *job);
bool fsp_job_has_left(const struct fsp_launched_job *job, int rank);

/* Whether the rank has left by exiting. Its process may still be there, to serve the others. */
bool fsp_job_has_exited(const struct fsp_launched_job *job, int rank);

/* What each rank is doing, a line for each run of ranks that do the same; NULL if there is no memory. */
char *fsp_job_describe(const struct fsp_launched_job *job);

static inline struct fsp_rank_slot *fsp_job_slot(const struct fsp_launched_job *job, int rank)
{
    return &job->node.control->slots[rank];
}

/* supervisor.c: the whole life of the supervisor, a child of `front`. `signals` are blocked, and are SIGCHLD and those
 * that end the job. Returns the job's exit status. */
int fsp_supervise(const struct fsp_run_options *options, pid_t front, const sigset_t *signals,
                  const sigset_t *rank_signal_mask);

#endif
