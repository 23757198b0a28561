/* Processes of several threads that wait, for the deadlock check. The argument names one.
 *
 * "team", "team-without-job" and "openmp" are blocked for good. In "clock", "signal" and "process" every thread waits
 * until that wakes one, and in "slow-team" threads take turns to; these print "woken". */
#include <farspan.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LONG_S = 1, SKIPPED = 77, TAG = 7 }; /* A deadlock is found in half of that time. */

static const char *scenario;
static sem_t *gate;

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "%s\n", farspan_last_error());
        farspan_abort(99);
    }
}

static bool is(const char *name)
{
    return strcmp(scenario, name) == 0;
}

static void *block(void *team)
{
    check(farspan_team_rank(team) == 0 ? farspan_barrier(team) : farspan_receive(team, 0, TAG, NULL, 0, NULL));
    return NULL;
}

static void *take_turns(void *team)
{
    for (double end = farspan_time() + LONG_S, now = 0; now < end;) {
        now = farspan_time();
        check(farspan_allreduce(team, &now, &now, 1, FARSPAN_F64, FARSPAN_MAX));
        check(farspan_allreduce(team, &end, &end, 1, FARSPAN_F64, FARSPAN_MAX));
        usleep((useconds_t)farspan_team_rank(team) * 50000);
    }
    return NULL;
}

static void run_team(void *(*body)(void *team))
{
    farspan_team *handles[2];
    pthread_t threads[2];
    check(farspan_team_create_threads(2, handles));
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, body, handles[i]);
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        check(farspan_team_destroy(handles[i]));
    }
}

static void block_after_openmp(void)
{
    int threads = 0;
#ifdef _OPENMP
#pragma omp parallel num_threads(3) reduction(+ : threads)
    threads++;
#endif
    if (threads < 2)
        farspan_abort(SKIPPED);
    check(farspan_receive(farspan_team_world(), 1 - farspan_rank(), TAG, NULL, 0, NULL));
}

static void open_gate(int signal)
{
    (void)signal;
    sem_post(gate);
}

static void *send_when_woken(void *unused)
{
    if (is("clock")) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += LONG_S;
        sem_timedwait(gate, &until);
    } else {
        while (sem_wait(gate) != 0)
            ;
    }
    check(farspan_send(farspan_team_self(), 0, TAG, NULL, 0));
    return unused;
}

static void wait_to_be_woken(void)
{
    gate = mmap(NULL, sizeof *gate, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(gate, is("process"), 0);
    if (is("signal")) {
        signal(SIGALRM, open_gate);
        alarm(LONG_S);
    } else if (is("process") && fork() == 0) {
        sleep(LONG_S);
        _exit(sem_post(gate));
    }
    pthread_t thread;
    pthread_create(&thread, NULL, send_when_woken, NULL);
    check(farspan_receive(farspan_team_self(), 0, TAG, NULL, 0, NULL));
    pthread_join(thread, NULL);
    wait(NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 97;
    scenario = argv[1];
    if (!is("team-without-job"))
        check(farspan_init());
    if (strstr(scenario, "team"))
        run_team(is("slow-team") ? take_turns : block);
    else if (is("openmp"))
        block_after_openmp();
    else
        wait_to_be_woken();
    puts("woken");
    check(farspan_finalize());
    return 0;
}
