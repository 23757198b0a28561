/* A rank ends while ranks wait in one of the blocking calls.
 *
 *     blocking CALL VICTIM ENDING
 *
 * The other ranks make CALL, which needs the rank VICTIM. That one ends as ENDING says: at once or, if ENDING starts
 * with "in-", from another thread while it makes CALL itself and the others wait in a barrier. If CALL returns, they
 * print its status and how long it took, form a team of the living, and print the sum of their ranks. */
#include <farspan.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LONG = 100000 };

static farspan_team *team, *aside;
static farspan_role *everyone;
static farspan_window *window; /* Each rank holds the lock of its own part. */
static farspan_handler handler;
static uint64_t *words; /* Two signals, and then a lock for each rank, which holds it. */
static char buffer[2 * LONG];

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "%s\n", farspan_last_error());
        farspan_abort(99);
    }
}

static bool is(const char *word, const char *name)
{
    return strcmp(word, name) == 0;
}

static farspan_status hang(void *context, int source, const void *args, size_t len, farspan_active_token *token)
{
    (void)context, (void)source, (void)args, (void)len, (void)token;
    for (;;)
        pause();
    return FARSPAN_OK;
}

/* The collectives that make or free something. */
static farspan_status join_making(const char *call)
{
    static const int ranks[] = {0, 1, 2, 3, 4, 5, 6, 7};
    void *block;
    farspan_team *child;
    farspan_window *another;
    if (is(call, "team_split"))
        return farspan_team_split(team, 0, 0, &child);
    if (is(call, "team_create"))
        return farspan_team_create(team, ranks, farspan_size(), &child);
    if (is(call, "team_alloc"))
        return farspan_team_alloc(team, 0, 8, false, &block);
    if (is(call, "heap_free"))
        return farspan_heap_free(NULL);
    if (is(call, "shared_broadcast"))
        return farspan_shared_broadcast(buffer, LONG, 0, FARSPAN_INTERLEAVED, &block, NULL);
    if (is(call, "window_allocate"))
        return farspan_window_allocate(team, 8, &another);
    if (is(call, "window_destroy"))
        return farspan_window_destroy(window);
    if (is(call, "role_register"))
        return farspan_role_register("last", &(farspan_role_rule){.kind = FARSPAN_ROLE_LAST}, NULL);
    if (is(call, "handler_register"))
        return farspan_handler_register(hang, NULL, &(farspan_handler){0});
    return farspan_fail(FARSPAN_ERR_ARG, "there is no call '%s'", call);
}

static farspan_status join_collective(const char *call, int peer)
{
    farspan_request *request;
    size_t lens[8] = {0};
    if (is(call, "barrier"))
        return farspan_barrier(team);
    if (is(call, "broadcast"))
        return farspan_broadcast(team, buffer, LONG, peer);
    if (is(call, "allreduce"))
        return farspan_allreduce(team, buffer, buffer, LONG, FARSPAN_U8, FARSPAN_SUM);
    if (is(call, "scan"))
        return farspan_scan(team, buffer, buffer, LONG, FARSPAN_U8, FARSPAN_SUM);
    if (is(call, "gather"))
        return farspan_gather(team, buffer, buffer + LONG, 1000, peer);
    if (is(call, "allgather"))
        return farspan_allgather(team, buffer, buffer + LONG, 1000);
    if (is(call, "alltoallv"))
        return farspan_alltoallv(team, NULL, lens, NULL, NULL, lens, NULL);
    if (is(call, "window_barrier"))
        return farspan_window_barrier(window);
    if (is(call, "barrier_start"))
        check(farspan_barrier_start(team, &request));
    else if (is(call, "allreduce_start"))
        check(farspan_allreduce_start(team, buffer, buffer, LONG, FARSPAN_U8, FARSPAN_SUM, &request));
    else
        return join_making(call);
    return farspan_request_wait(&request, NULL);
}

static farspan_status wait_for_two(int peer, bool both)
{
    farspan_request *requests[2];
    size_t index;
    for (int tag = 0; tag < 2; tag++)
        check(farspan_receive_start(team, peer, tag, NULL, 0, &requests[tag]));
    farspan_status either = both ? FARSPAN_OK : farspan_request_wait_any(requests, 2, &index, NULL);
    farspan_status all = farspan_request_wait_all(requests, 2, NULL);
    return both ? all : either;
}

static bool never(void *context)
{
    (void)context;
    return false;
}

static farspan_status poll_once(const char *call, int peer)
{
    bool found;
    if (is(call, "put"))
        return farspan_put(peer, words, buffer, 8);
    if (is(call, "window_get"))
        return farspan_window_get(window, peer, 0, buffer, 8);
    if (is(call, "lock_try"))
        return farspan_lock_try(farspan_rank(), &words[2 + peer], &found);
    return farspan_probe_test(team, peer, 7, &found, NULL);
}

static farspan_status poll_until_refused(const char *call, int peer)
{
    farspan_status status;
    while ((status = poll_once(call, peer)) == FARSPAN_OK)
        usleep(1000);
    return status;
}

static farspan_status block_in(const char *call, int peer)
{
    if (is(call, "receive") || is(call, "receive-any"))
        return farspan_receive(team, is(call, "receive") ? peer : FARSPAN_ANY_RANK, 7, NULL, 0, NULL);
    if (is(call, "probe"))
        return farspan_probe(team, peer, 7, NULL);
    if (is(call, "send"))
        return farspan_send(team, peer, 7, buffer, LONG);
    if (is(call, "send_as"))
        return farspan_send_as(team, peer, 7, buffer, 1, FARSPAN_SEND_SYNCHRONOUS);
    if (is(call, "buffer_detach")) {
        check(farspan_buffer_attach(buffer, LONG));
        farspan_status status = farspan_send_as(team, peer, 7, "x", 1, FARSPAN_SEND_BUFFERED);
        return status == FARSPAN_OK ? farspan_buffer_detach(NULL, NULL) : status;
    }
    if (is(call, "send_receive"))
        return farspan_send_receive(team, peer, 7, buffer, LONG, peer, 7, buffer + LONG, LONG, NULL);
    if (is(call, "role_send"))
        return farspan_role_send(everyone, peer, 7, buffer, LONG);
    if (is(call, "role_receive") || is(call, "role_receive-any"))
        return farspan_role_receive(everyone, is(call, "role_receive") ? peer : FARSPAN_ANY_RANK, 7, NULL, 0, NULL);
    if (is(call, "request_wait_any") || is(call, "request_wait_all"))
        return wait_for_two(peer, is(call, "request_wait_all"));
    if (is(call, "wait_until"))
        return farspan_wait_until(peer, never, NULL);
    if (is(call, "window_lock"))
        return farspan_window_lock(window, peer);
    if (is(call, "finalize"))
        return farspan_finalize();
    if (is(call, "signal_wait"))
        return farspan_signal_wait(peer, words, FARSPAN_CMP_EQ, 1, NULL);
    if (is(call, "sync_with"))
        return farspan_sync_with(&peer, 1);
    if (is(call, "lock_acquire"))
        return farspan_lock_acquire(farspan_rank(), &words[2 + peer]);
    if (is(call, "active_call"))
        return farspan_active_call(peer, handler, NULL, 0, NULL, 0, NULL);
    if (is(call, "put") || is(call, "window_get") || is(call, "lock_try") || is(call, "probe_test"))
        return poll_until_refused(call, peer);
    return join_collective(call, peer);
}

static void *end_soon(void *context)
{
    const char *ending = context;
    usleep(10000);
    if (is(ending, "kill"))
        raise(SIGKILL);
    if (is(ending, "sigabrt")) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        abort();
    }
    if (is(ending, "abort"))
        farspan_abort(5);
    if (is(ending, "fail"))
        check(farspan_leave(FARSPAN_RANK_FAILED));
    if (is(ending, "fail") || is(ending, "finalize"))
        check(farspan_finalize());
    while (is(ending, "hang"))
        pause();
    if (is(ending, "_exit0"))
        _exit(0);
    exit(is(ending, "exit7") ? 7 : 0);
}

static void go_on(farspan_status status, double seconds, int victim)
{
    farspan_rank_state state;
    farspan_team *living;
    int sum = farspan_rank();
    check(farspan_rank_query(victim, &state));
    check(farspan_barrier_living(team));
    check(farspan_team_shrink(team, &living));
    check(farspan_allreduce(living, &sum, &sum, 1, FARSPAN_I32, FARSPAN_SUM));
    printf("%s state=%d sum=%d seconds=%.2f\n", farspan_status_name(status), (int)state, sum, seconds);
}

/* After this no rank is in a call that the victim's end could disturb, and the victim runs no handler on its main
 * thread. */
static void meet_victim_last(int victim)
{
    check(farspan_barrier(team));
    if (farspan_rank() != victim)
        check(farspan_signal_send(victim, &words[1], FARSPAN_SIGNAL_ADD, 1));
    uint64_t awaited = farspan_rank() == victim ? (uint64_t)farspan_size() - 1 : 1;
    check(farspan_signal_wait(FARSPAN_ANY_RANK, &words[1], FARSPAN_CMP_EQ, awaited, NULL));
    for (int rank = 0; farspan_rank() == victim && rank < farspan_size(); rank++)
        if (rank != victim)
            check(farspan_signal_send(rank, &words[1], FARSPAN_SIGNAL_ADD, 1));
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 97;
    check(farspan_init());
    int rank = farspan_rank(), size = farspan_size(), victim = (int)strtol(argv[2], NULL, 10);
    check(farspan_team_split(farspan_team_world(), 0, 0, &team));
    check(farspan_team_split(farspan_team_world(), 0, 0, &aside));
    check(farspan_role_register("everyone", &(farspan_role_rule){.kind = FARSPAN_ROLE_REST}, &everyone));
    check(farspan_window_allocate(team, 8, &window));
    check(farspan_window_lock(window, rank));
    check(farspan_handler_register(hang, NULL, &handler));
    check(farspan_heap_alloc_zeroed(2 + (size_t)size, sizeof *words, (void **)&words));
    for (int home = 0; home < size; home++)
        check(farspan_lock_acquire(home, &words[2 + rank]));
    if (getenv("SURVIVE"))
        check(farspan_survive(true));
    meet_victim_last(victim);

    bool inside = strncmp(argv[3], "in-", 3) == 0;
    pthread_t thread;
    if (rank == victim && inside)
        pthread_create(&thread, NULL, end_soon, argv[3] + 3);
    else if (rank == victim && !is(argv[3], "barrier"))
        end_soon(argv[3]);
    double start = farspan_time();
    farspan_status status =
        (rank == victim) != inside ? farspan_barrier(aside) : block_in(argv[1], inside ? (victim + 1) % size : victim);
    go_on(status, farspan_time() - start, victim);
    check(farspan_finalize());
    return 0;
}
