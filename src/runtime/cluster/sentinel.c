#include "runtime/cluster/sentinel.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It goes into the background, so that it is no child for the program's wait() to find. */
static char script[] = "exec 3<&0; (read -r word <&3 ||"
                       " exec scancel --signal=KILL \"${SLURM_JOB_ID:?}.${SLURM_STEP_ID:?}\") &";

static _Atomic int line = -1; /* Our end. It guards no data. */

void fsp_sentinel_post(void)
{
    int ends[2];
    if (atomic_load_explicit(&line, memory_order_relaxed) >= 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) /* Unlike a pipe, it need not raise SIGPIPE. */
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO); /* Slurm waits for both to close. */
    pid_t shell;
    if (posix_spawn(&shell, "/bin/sh", &actions, NULL, (char *[]){"farspan-sentinel", "-c", script, NULL}, environ) ==
        0)
        waitpid(shell, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    atomic_store_explicit(&line, ends[1], memory_order_relaxed);
}

void fsp_sentinel_dismiss(void)
{
    int end = atomic_exchange_explicit(&line, -1, memory_order_relaxed);
    if (end < 0)
        return;
    send(end, "\n", 1, MSG_NOSIGNAL);
    close(end);
}
