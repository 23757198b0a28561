/* The cost of each of the runtime's operations. One-sided ones go from rank 0 to rank 1.
 *
 *     farspan run -n 2 build/bench/runtime [SUBSTRING]
 */
#include "measure.h"

#include <stdlib.h>

#define MIB ((size_t)1 << 20)
#define BIG (64 * MIB)

static uint64_t *word, *remote, *local;
static int rank;

static void meet(void)
{
    check(farspan_barrier(farspan_team_world()));
}

static void set_word(uint64_t value)
{
    *word = value;
    meet();
}

static void barrier(uint64_t repeats, size_t size)
{
    (void)size;
    for (uint64_t i = 0; i < repeats; i++)
        meet();
}

/* A repeat is half a round trip. */
static void pingpong(uint64_t repeats, size_t size)
{
    (void)size;
    set_word(0);
    for (uint64_t i = 1; rank < 2 && i <= repeats; i++)
        if (i % 2 != (uint64_t)rank)
            check(farspan_signal_send(1 - rank, word, FARSPAN_SIGNAL_SET, i));
        else
            check(farspan_signal_wait(1 - rank, word, FARSPAN_CMP_EQ, i, NULL));
}

/* The root alternates, so that calls cannot overlap. */
static void broadcast(uint64_t repeats, size_t size)
{
    uint64_t *last = &local[size / sizeof *local - 1];
    *last = 0;
    for (uint64_t i = 0; i < repeats; i++) {
        int root = (int)(i % 2);
        *last += rank == root;
        check(farspan_broadcast(farspan_team_world(), local, size, root));
    }
    require(*last == repeats, "a broadcast was lost");
}

static void put(uint64_t repeats, size_t size)
{
    size_t last = size / sizeof *local - 1;
    local[last] = repeats;
    remote[last] = 0;
    meet();
    for (uint64_t i = 0; rank == 0 && i < repeats; i++) {
        check(farspan_put(1, remote, local, size));
        check(farspan_quiet());
    }
    meet();
    require(rank != 1 || remote[last] == repeats, "a put was lost");
}

static void get(uint64_t repeats, size_t size)
{
    set_word((uint64_t)rank);
    uint64_t sum = 0, value;
    for (uint64_t i = 0; rank == 0 && i < repeats; i++) {
        check(farspan_get(1, &value, word, size));
        sum += value;
    }
    require(rank != 0 || sum == repeats, "a get read the wrong value");
}

static void fetch_add(uint64_t repeats, size_t adders)
{
    set_word(0);
    uint64_t old;
    for (uint64_t i = 0; (size_t)rank < adders && i < repeats; i++)
        check(farspan_atomic_add_u64(1, word, 1, &old));
    meet();
    require(rank != 1 || *word == repeats * adders, "an addition was lost");
}

static void allocate_and_free(uint64_t repeats, size_t size)
{
    for (uint64_t i = 0; i < repeats; i++) {
        void *block;
        check(farspan_heap_alloc(size, &block));
        check(farspan_heap_free(block));
    }
}

static const struct benchmark benchmarks[] = {
    {"barrier", barrier, 0, false},
    {"signal_pingpong", pingpong, 0, false},
    {"bcast8", broadcast, 8, false},
    {"bcast1m", broadcast, MIB, false},
    {"put8_quiet", put, 8, false},
    {"get8", get, 8, false},
    {"fadd", fetch_add, 1, false},
    {"fadd_contended", fetch_add, 2, false},
    {"put1m", put, MIB, true},
    {"put64m", put, BIG, true},
    {"alloc_free", allocate_and_free, 256, false},
};

int main(int argc, char **argv)
{
    check(farspan_init());
    require(farspan_size() >= 2, "it needs two ranks or more: farspan run -n 2 PROGRAM");
    rank = farspan_rank();
    check(farspan_heap_alloc(sizeof *word, (void **)&word));
    check(farspan_heap_alloc_aligned(4096, BIG, (void **)&remote));
    local = aligned_alloc(4096, BIG);
    require(local != NULL, "no memory");
    for (size_t i = 0; rank == 0 && i < BIG / sizeof *local; i++)
        local[i] = i; /* Untouched pages would all be one page of zeros, in cache. */
    for (size_t i = 0; i < sizeof benchmarks / sizeof *benchmarks; i++)
        measure(&benchmarks[i], argc > 1 ? argv[1] : "");
    free(local);
    check(farspan_finalize());
    return 0;
}
