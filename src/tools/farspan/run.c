/* `farspan run` is two processes: this front, which the user sees and signals, and its child the supervisor, the parent
 * of the ranks. If either is killed, even by SIGKILL, the other ends everything that the job started. */
#include "base/system.h"
#include "commands.h"
#include "descendants.h"
#include "job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* SIGCHLD, and the signals that end the job. One that we inherit as ignored, as under nohup, stays so. */
static void choose_signals(sigset_t *signals)
{
    static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(signals);
    sigaddset(signals, SIGCHLD);
    for (size_t i = 0; i < sizeof ending / sizeof *ending; i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(signals, ending[i]);
    }
}

static int follow(pid_t supervisor, const sigset_t *signals)
{
    int wait_status = 0, received = 0;
    while (waitpid(supervisor, &wait_status, WNOHANG) == 0) {
        int signal = sigwaitinfo(signals, NULL);
        if (signal > 0 && signal != SIGCHLD)
            kill(supervisor, received = signal);
    }
    if (WIFSIGNALED(wait_status))
        fsp_descendants_kill();
    if (received == SIGINT) { /* A shell stops its script only if we die of it. */
        sigprocmask(SIG_UNBLOCK, signals, NULL);
        raise(SIGINT);
    }
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    farspan_fail(FARSPAN_ERR_SYSTEM, "the job's supervisor was killed by signal %d", WTERMSIG(wait_status));
    return fsp_report_error(FSP_EXIT_SIGNAL + WTERMSIG(wait_status));
}

static int launch(const struct fsp_run_options *options)
{
    sigset_t signals, original;
    choose_signals(&signals);
    sigprocmask(SIG_BLOCK, &signals, &original);
    fsp_descendants_adopt();
    pid_t front = getpid(), supervisor = fork();
    if (supervisor == 0)
        _exit(fsp_supervise(options, front, &signals, &original));
    if (supervisor > 0)
        return follow(supervisor, &signals);
    farspan_fail(FARSPAN_ERR_SYSTEM, "cannot start a process: %s", fsp_explain_refusal(errno));
    return fsp_report_error(EXIT_FAILURE);
}

int fsp_command_run(int argc, char **argv)
{
    struct fsp_run_options options;
    farspan_status status = fsp_run_options_parse(argc, argv, &options);
    int exit_status = EXIT_SUCCESS;
    if (status != FARSPAN_OK) {
        farspan_fail(status, "%s; see `farspan run --help`", farspan_last_error());
        exit_status = fsp_report_error(FSP_EXIT_USAGE);
    } else if (options.help) {
        fputs(fsp_run_help, stdout);
    } else {
        exit_status = launch(&options);
    }
    fsp_run_options_free(&options);
    return exit_status;
}
