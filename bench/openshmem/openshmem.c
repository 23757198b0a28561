/* Latencies and bandwidths between PEs 0 and 1, on the heap and on static variables. Usage: openshmem [PART OF A NAME]
 *
 * It is one file of OpenSHMEM 1.4, so any vendor's oshcc builds it for comparison. A figure is the median of 7 batches
 * of about 15 ms. On any number of PEs but two, only the barrier is timed. */
#include <shmem.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 7, WORDS = (1 << 20) / sizeof(long), STRIDED_WORDS = 1024, STRIDE = 8 };
#define BATCH_SECONDS 0.015

struct memory {
    _Alignas(128) long word;
    _Alignas(128) long lock;
    _Alignas(128) long source[WORDS], dest[WORDS];
    /* Successive collectives must not share work arrays. */
    long work[2][WORDS / 2 + SHMEM_REDUCE_MIN_WRKDATA_SIZE], reduce_sync[2][SHMEM_REDUCE_SYNC_SIZE];
    long broadcast_sync[2][SHMEM_BCAST_SYNC_SIZE];
};

static int me;

/* Each case makes `repeats` operations on `count` words, and says whether the outcome is right. It starts with `word`
 * at 0, and with the first and last words of `source` at the PE's number plus 1. */
typedef bool case_fn(struct memory *memory, long repeats, size_t count);

static bool barrier(struct memory *memory, long repeats, size_t count)
{
    (void)count;
    shmem_long_p(&memory->word, 1, (me + 1) % shmem_n_pes());
    while (repeats-- > 0)
        shmem_barrier_all();
    return memory->word == 1;
}

static bool put_word(struct memory *memory, long repeats, size_t count)
{
    (void)count;
    for (long i = 1; me == 0 && i <= repeats; i++) {
        shmem_long_p(&memory->word, i, 1);
        shmem_quiet();
    }
    return me != 0 || shmem_long_g(&memory->word, 1) == repeats;
}

static bool get_word(struct memory *memory, long repeats, size_t count)
{
    (void)count;
    long sum = 0;
    for (long i = 0; me == 0 && i < repeats; i++)
        sum += shmem_long_g(memory->source, 1);
    return me != 0 || sum == 2 * repeats;
}

static bool fetch_add(struct memory *memory, long repeats, size_t pes)
{
    long old = repeats;
    for (long i = 0; me < (int)pes && i < repeats; i++)
        old = shmem_long_atomic_fetch_add(&memory->word, 1, 1);
    return old >= repeats - 1;
}

static bool round_trip(struct memory *memory, long repeats, size_t count)
{
    (void)count;
    for (long i = 1; i <= repeats; i++) {
        if (me == 1)
            shmem_long_wait_until(&memory->word, SHMEM_CMP_EQ, i);
        shmem_long_p(&memory->word, i, 1 - me);
        if (me == 0)
            shmem_long_wait_until(&memory->word, SHMEM_CMP_EQ, i);
    }
    return memory->word == repeats;
}

static bool sum(struct memory *memory, long repeats, size_t count)
{
    for (long i = 0; i < repeats; i++)
        shmem_long_sum_to_all(memory->dest, memory->source, (int)count, 0, 0, 2, memory->work[i % 2],
                              memory->reduce_sync[i % 2]);
    return memory->dest[count - 1] == 3;
}

/* The PEs take turns as the root, so that neither can run ahead. */
static bool broadcast(struct memory *memory, long repeats, size_t count)
{
    for (long i = 0; i < repeats; i++)
        shmem_broadcast64(memory->dest, memory->source, count, (int)(i % 2), 0, 0, 2, memory->broadcast_sync[i % 2]);
    return me == 0 || memory->dest[count - 1] == 1;
}

static bool put_block(struct memory *memory, long repeats, size_t count)
{
    for (long i = 0; me == 0 && i < repeats; i++) {
        shmem_long_put(memory->dest, memory->source, count, 1);
        shmem_quiet();
    }
    return me != 0 || shmem_long_g(&memory->dest[count - 1], 1) == 1;
}

static bool put_strided(struct memory *memory, long repeats, size_t count)
{
    for (long i = 0; me == 0 && i < repeats; i++) {
        shmem_long_iput(memory->dest, memory->source, STRIDE, 1, count, 1);
        shmem_quiet();
    }
    return me != 0 || shmem_long_g(&memory->dest[(count - 1) * STRIDE], 1) == 1;
}

static bool lock(struct memory *memory, long repeats, size_t pes)
{
    long seen = repeats;
    for (long i = 0; me < (int)pes && i < repeats; i++) {
        shmem_set_lock(&memory->lock);
        seen = shmem_long_g(&memory->word, 1);
        shmem_long_p(&memory->word, seen + 1, 1);
        shmem_clear_lock(&memory->lock);
    }
    return seen >= repeats - 1;
}

static const struct benchmark {
    const char *name;
    case_fn *run;
    size_t count;
} benchmarks[] = {
    {"barrier", barrier, 1},
    {"put_8B_quiet", put_word, 1},
    {"get_8B", get_word, 1},
    {"fetch_add", fetch_add, 1},
    {"fetch_add_contended", fetch_add, 2},
    {"round_trip", round_trip, 1},
    {"sum_8B", sum, 1},
    {"sum_1MiB", sum, WORDS},
    {"broadcast_8B", broadcast, 1},
    {"broadcast_1MiB", broadcast, WORDS},
    {"put_1MiB", put_block, WORDS},
    {"put_1024_strided", put_strided, STRIDED_WORDS},
    {"locked_update", lock, 1},
    {"locked_update_contended", lock, 2},
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* PE 0's time, on every PE. */
static double time_batch(const struct benchmark *benchmark, struct memory *memory, long repeats)
{
    static double seconds;
    size_t last = benchmark->count - 1;
    memory->word = memory->dest[last] = memory->dest[last * STRIDE % WORDS] = 0;
    memory->source[0] = memory->source[last] = me + 1;
    shmem_barrier_all();
    double start = now();
    if (!benchmark->run(memory, repeats, benchmark->count)) {
        fprintf(stderr, "%s gave a wrong result\n", benchmark->name);
        shmem_global_exit(1);
    }
    shmem_barrier_all();
    seconds = now() - start;
    shmem_barrier_all();
    return shmem_double_g(&seconds, 0);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure(const struct benchmark *benchmark, struct memory *memory, const char *place, const char *filter)
{
    char name[64];
    snprintf(name, sizeof name, "%s%s", benchmark->name, place);
    if (!strstr(name, filter))
        return;
    long repeats = 1;
    double seconds, times[BATCHES];
    time_batch(benchmark, memory, 2); /* Takes the page faults. */
    while ((seconds = time_batch(benchmark, memory, repeats)) < BATCH_SECONDS / 8)
        repeats *= 4;
    repeats = (long)((double)repeats * BATCH_SECONDS / seconds) + 1;
    for (int batch = 0; batch < BATCHES; batch++)
        times[batch] = time_batch(benchmark, memory, repeats) / (double)repeats;
    qsort(times, BATCHES, sizeof *times, by_value);
    if (me == 0)
        printf("%s %.1f ns\n", name, times[BATCHES / 2] * 1e9);
    fflush(stdout);
}

static void prepare(struct memory *memory)
{
    memset(memory, 0, sizeof *memory);
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
            memory->reduce_sync[turn][i] = SHMEM_SYNC_VALUE;
        for (int i = 0; i < SHMEM_BCAST_SYNC_SIZE; i++)
            memory->broadcast_sync[turn][i] = SHMEM_SYNC_VALUE;
    }
}

int main(int argc, char **argv)
{
    static struct memory variables;
    const char *filter = argc > 1 ? argv[1] : "";
    shmem_init();
    me = shmem_my_pe();
    struct memory *heap = shmem_align(_Alignof(struct memory), sizeof *heap);
    if (!heap)
        shmem_global_exit(1);
    prepare(heap);
    prepare(&variables);
    measure(&benchmarks[0], heap, "", filter);
    for (size_t i = 1; shmem_n_pes() == 2 && i < sizeof benchmarks / sizeof *benchmarks; i++) {
        measure(&benchmarks[i], heap, "_heap", filter);
        measure(&benchmarks[i], &variables, "_static", filter);
    }
    shmem_free(heap);
    shmem_finalize();
    return 0;
}
