/* Random operations from several threads of every rank, checked against a model.
 *
 *     farspan run -n RANKS soak SEED STEPS THREADS
 */
#include "soak.h"

struct soak soak;

static void open_soak(void)
{
    size_t actors = (size_t)farspan_size() * (size_t)soak.threads;
    void *board;
    MUST(farspan_heap_alloc_zeroed(1, sizeof *soak.board + actors * SLAB, &board));
    soak.board = board;
    soak.private_slabs = allocate_zeroed(actors * SLAB);
    soak.sequences = allocate_zeroed(actors * sizeof *soak.sequences);
    MUST(farspan_window_create(farspan_team_world(), soak.private_slabs, actors * SLAB, &soak.window));
    MUST(farspan_handler_register(handle_active_message, NULL, &soak.handler));
    MUST(farspan_buffer_attach(allocate_zeroed(LONGEST), LONGEST));
}

static void close_soak(void)
{
    void *buffer;
    MUST(farspan_buffer_detach(&buffer, NULL));
    MUST(farspan_window_destroy(soak.window));
    MUST(farspan_heap_free(soak.board));
    free(buffer);
    free(soak.sequences);
    free(soak.private_slabs);
}

static void open_actor(struct actor *actor, int lane)
{
    int id = farspan_rank() * soak.threads + lane;
    *actor = (struct actor){.lane = lane,
                            .id = id,
                            .own = mix(soak.seed, (uint64_t)id),
                            .joint = mix(~soak.seed, (uint64_t)lane),
                            .targets = allocate_zeroed((size_t)farspan_size() * sizeof *actor->targets),
                            .out = allocate_zeroed(LONGEST),
                            .in = allocate_zeroed(LONGEST)};
    MUST(farspan_team_split(farspan_team_world(), 0, 0, &actor->teams[0]));
}

static void close_actor(struct actor *actor)
{
    for (int depth = actor->depth; depth >= 0; depth--)
        MUST(farspan_team_destroy(actor->teams[depth]));
    free(actor->in);
    free(actor->out);
    free(actor->targets);
}

static void *act(void *context)
{
    struct actor *actor = context;
    for (long step = 0; step < soak.steps; step++) {
        for (size_t left = draw_below(&actor->own, 8); left > 0; left--)
            step_alone(actor);
        step_jointly(actor);
    }
    for (enum medium medium = 0; medium < MEDIA; medium++)
        compare_slabs(actor, medium);
    return NULL;
}

static void add_share(struct tally *sum, const struct tally *share)
{
    sum->tickets += share->tickets;
    sum->swaps += share->swaps;
    sum->guarded += share->guarded;
    sum->handled += share->handled;
    sum->parity ^= share->parity;
    sum->highest = share->highest > sum->highest ? share->highest : sum->highest;
    for (int i = 0; i < TOTALS; i++)
        sum->totals[i] += share->totals[i];
}

/* Each rank's tally is the sum of all actors' shares, and no ticket was given twice. */
static void compare_tallies(const struct actor *actors)
{
    size_t size = (size_t)farspan_size();
    struct claim {
        struct tally tally;
        uint64_t ticket_sum;
    } *made = allocate_zeroed((2 * size + 1) * sizeof *made), *heard = made + size, *model = heard + size;
    for (size_t rank = 0; rank < size; rank++)
        for (int lane = 0; lane < soak.threads; lane++) {
            add_share(&made[rank].tally, &actors[lane].targets[rank].share);
            made[rank].ticket_sum += actors[lane].targets[rank].ticket_sum;
        }
    MUST(farspan_alltoall(farspan_team_world(), made, heard, sizeof *made));
    for (size_t rank = 0; rank < size; rank++) {
        add_share(&model->tally, &heard[rank].tally);
        model->ticket_sum += heard[rank].ticket_sum;
    }
    const struct tally *tally = &soak.board->tally;
    CHECK(tally->tickets == model->tally.tickets && model->ticket_sum == tally->tickets * (tally->tickets - 1) / 2);
    CHECK(tally->swaps == model->tally.swaps);
    CHECK(tally->guarded == model->tally.guarded);
    CHECK(tally->handled == model->tally.handled);
    CHECK(tally->parity == model->tally.parity);
    CHECK(tally->highest == model->tally.highest);
    CHECK(memcmp(tally->totals, model->tally.totals, sizeof tally->totals) == 0);
    free(made);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: soak SEED STEPS THREADS\n", stderr);
        return 2;
    }
    soak = (struct soak){.seed = (uint64_t)number_argument(argv[1]),
                         .steps = number_argument(argv[2]),
                         .threads = (int)number_argument(argv[3])};
    CHECK(soak.threads >= 1 && soak.threads <= MOST_THREADS);
    MUST(farspan_init());
    open_soak();
    static struct actor actors[MOST_THREADS];
    for (int lane = 0; lane < soak.threads; lane++)
        open_actor(&actors[lane], lane);
    for (int lane = 1; lane < soak.threads; lane++)
        CHECK(pthread_create(&actors[lane].thread, NULL, act, &actors[lane]) == 0);
    act(&actors[0]);
    for (int lane = 1; lane < soak.threads; lane++)
        pthread_join(actors[lane].thread, NULL);
    MUST(farspan_barrier(farspan_team_world()));
    compare_tallies(actors);
    for (int lane = 0; lane < soak.threads; lane++)
        close_actor(&actors[lane]);
    close_soak();
    if (farspan_rank() == 0)
        puts("ok");
    MUST(farspan_finalize());
    return 0;
}
