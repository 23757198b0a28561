/* A job in which one rank is killed at an arbitrary instruction, and the others go on if they may.
 *
 *     farspan run -n RANKS [--keep-going] survivor VICTIM STAGE NANOSECONDS
 *
 * The victim gets SIGKILL that long after it enters STAGE. It prints each stage that it enters, and each other rank
 * prints "survived" once it has finalised. */
#include "checks.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#define LONG (100 * KIB)

enum { ROUNDS = 6, BURST = 40 };

static struct {
    bool is_victim;
    const char *stage;
    long delay_ns;
} fate;

static char out[LONG], in[LONG];

static void enter(const char *stage)
{
    if (!fate.is_victim)
        return;
    dprintf(STDOUT_FILENO, "%s\n", stage);
    if (strcmp(stage, fate.stage) != 0)
        return;
    timer_t timer;
    struct itimerspec delay = {.it_value = {fate.delay_ns / 1000000000, fate.delay_ns % 1000000000}};
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                       &timer) == 0);
    CHECK(timer_settime(timer, 0, &delay, NULL) == 0);
}

/* Whether a call has succeeded. It may fail only for the loss of a rank. */
#define WORKS(call) works(call, #call, __LINE__)

static bool works(farspan_status status, const char *call, int line)
{
    check(status == FARSPAN_OK || status == FARSPAN_ERR_PEER_LOST, call, NULL, __FILE__, line);
    return status == FARSPAN_OK;
}

static int rank_at(int distance)
{
    return (farspan_rank() + distance + farspan_size()) % farspan_size();
}

struct board {
    uint64_t lock, count;
    char bytes[LONG];
};

static farspan_status echo(void *context, int source, const void *args, size_t len, farspan_active_token *token)
{
    (void)context;
    CHECK(is_filled(args, len, (uint64_t)source));
    return farspan_active_reply(token, args, len);
}

static void reach_out(struct board *board, farspan_handler handler, size_t len)
{
    static bool lock_works = true;
    fill(out, LONG, (uint64_t)farspan_rank());
    for (int i = 0; handler && i < BURST; i++)
        WORKS(farspan_active_send(i % farspan_size(), handler, out, i % 8 ? 8 : len));
    if (handler && WORKS(farspan_active_call(rank_at(1), handler, out, len, in, len, NULL)))
        CHECK(is_filled(in, len, (uint64_t)farspan_rank()));
    if (!board)
        return;
    if (WORKS(farspan_put(rank_at(1), board->bytes, out, len)) && WORKS(farspan_quiet()) &&
        WORKS(farspan_get(rank_at(1), in, board->bytes, len)))
        CHECK(is_filled(in, len, (uint64_t)farspan_rank()));
    if (lock_works && (lock_works = WORKS(farspan_lock_acquire(0, &board->lock)))) {
        WORKS(farspan_atomic_add_u64(rank_at(-1), &board->count, 1, NULL));
        WORKS(farspan_lock_release(0, &board->lock));
    }
}

static void pass_messages(size_t len)
{
    farspan_request *request = NULL;
    fill(out, len, len + (uint64_t)farspan_rank());
    WORKS(farspan_send_start(farspan_team_world(), rank_at(1), 0, out, len, FARSPAN_SEND_STANDARD, &request));
    if (WORKS(farspan_receive(farspan_team_world(), rank_at(-1), 0, in, len, NULL)))
        CHECK(is_filled(in, len, len + (uint64_t)rank_at(-1)));
    WORKS(farspan_request_wait(&request, NULL));
}

static bool count_members(farspan_team *team, size_t len)
{
    memset(out, 1, len);
    if (!WORKS(farspan_allreduce(team, out, in, len, FARSPAN_U8, FARSPAN_SUM)))
        return false;
    CHECK(in[0] == farspan_team_size(team) && in[len - 1] == in[0]);
    return true;
}

static void make_and_destroy(void)
{
    farspan_team *team;
    farspan_window *window;
    if (!WORKS(farspan_team_split(farspan_team_world(), 0, -farspan_rank(), &team)))
        return;
    count_members(team, 8);
    if (!WORKS(farspan_window_allocate(team, LONG, &window)) || WORKS(farspan_window_destroy(window)))
        MUST(farspan_team_destroy(team));
}

/* Every rank makes every call whatever has failed, so that none waits for another that has given up. */
static void work(void)
{
    void *board = NULL;
    farspan_handler handler = 0;
    WORKS(farspan_heap_alloc_zeroed(1, sizeof(struct board), &board));
    if (WORKS(farspan_handler_register(echo, NULL, &handler)) && !WORKS(farspan_barrier(farspan_team_world())))
        handler = 0; /* Not every rank need have it. */
    for (int round = 0; round < ROUNDS; round++) {
        size_t len = round % 2 ? LONG : 64;
        reach_out(board, handler, len);
        pass_messages(len);
        count_members(farspan_team_world(), len);
        make_and_destroy();
    }
}

static void regroup(void)
{
    for (bool counted = false; !counted;) {
        farspan_team *living;
        MUST(farspan_team_shrink(farspan_team_world(), &living));
        counted = count_members(living, 8);
        MUST(farspan_team_destroy(living));
    }
}

int main(int argc, char **argv)
{
    if (argc != 4 || !getenv("FARSPAN_RANK")) {
        fputs("usage: farspan run -n RANKS survivor VICTIM STAGE NANOSECONDS\n", stderr);
        return 2;
    }
    fate.is_victim = number_argument(argv[1]) == number_argument(getenv("FARSPAN_RANK"));
    fate.stage = argv[2];
    fate.delay_ns = number_argument(argv[3]);
    enter("starting");
    if (WORKS(farspan_init())) {
        enter("working");
        work();
        enter("regrouping");
        regroup();
        enter("finalising");
        MUST(farspan_finalize());
    }
    enter("finalised");
    while (fate.is_victim)
        pause();
    puts("survived");
    return 0;
}
