/* The soak's state. Each thread of each rank is an actor. The actors with one index form a lane, which has teams of its
 * own and takes joint steps in one order. Between those, each actor takes steps alone. */
#ifndef FSP_TESTS_HARDENING_SOAK_H
#define FSP_TESTS_HARDENING_SOAK_H

#include "../checks.h"

#include <pthread.h>

/* Transfers reach past the longest packet, and collectives past a stage. */
#define SLAB (80 * KIB)
#define LONGEST (300 * KIB)

enum { MOST_THREADS = 16, DEEPEST = 3, KEPT_BLOCKS = 4, TOTALS = 4500 };

/* What all actors update on each rank. An actor's model is its own share of each. */
struct tally {
    uint64_t tickets, swaps, guarded, handled, parity, highest;
    uint64_t totals[TOTALS];
};

/* Each rank's symmetric memory. */
struct board {
    struct tally tally;
    uint64_t lock, holder;
    uint64_t signals[MOST_THREADS];
    char letters[MOST_THREADS][SLAB];
    char slabs[]; /* One for each actor, which only that one writes. */
};

enum medium { HEAP, PRIVATE_WINDOW, MEDIA };

struct soak {
    uint64_t seed;
    long steps;
    int threads;
    struct board *board;
    farspan_window *window; /* Over `private_slabs`. */
    char *private_slabs;
    farspan_handler handler;
    uint64_t *sequences; /* By actor: the active messages that have come from it. */
};

/* An actor's model of one rank. */
struct target {
    char slabs[MEDIA][SLAB];
    struct tally share;
    uint64_t ticket_sum, sequence;
};

struct actor {
    int lane, id;
    uint64_t own, joint; /* Random states. The second is the same throughout a lane. */
    struct target *targets;
    farspan_team *teams[DEEPEST + 1]; /* Each is split from the one before, and the first has every rank. */
    int depth;
    uint64_t signals;
    struct kept_block {
        void *memory;
        size_t len;
        uint64_t seed;
    } kept[KEPT_BLOCKS];
    char *out, *in; /* LONGEST bytes each. */
    pthread_t thread;
};

extern struct soak soak;

/* Up to `most`, and as often of a few bytes as of many. */
static inline size_t draw_length(uint64_t *state, size_t most)
{
    size_t bound = (most >> draw_below(state, 16)) + 1;
    return draw_below(state, 4) == 0 ? bound - 1 : draw_below(state, bound);
}

static inline char *slab_of(enum medium medium, int actor)
{
    return (medium == HEAP ? soak.board->slabs : soak.private_slabs) + (size_t)actor * SLAB;
}

farspan_handler_fn handle_active_message;

void step_alone(struct actor *actor);
void step_jointly(struct actor *actor);

/* Joint: each rank compares its slabs with the models of their writers. */
void compare_slabs(struct actor *actor, uint64_t seed);

#endif
