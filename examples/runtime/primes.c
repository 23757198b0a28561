/* Counts primes with ranks and threads. A node holds the table of divisors once, ranks claim batches from an atomic
 * counter, and each rank's thread pool shares out its batch.
 *
 *     farspan cc primes.c -o primes && farspan run -n 2 ./primes
 */
#include <farspan.h>

#include <inttypes.h>
#include <stdio.h>

enum { ROOT = 1000, LIMIT = ROOT * ROOT, BATCH = 10 * ROOT };

struct divisors {
    int count;
    uint64_t primes[ROOT];
};

struct batch {
    const struct divisors *divisors;
    uint64_t first;
};

struct counters {
    uint64_t next, primes; /* Rank 0's are used. */
};

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "primes: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

static bool is_prime(const struct divisors *divisors, uint64_t n)
{
    for (int i = 0; i < divisors->count && divisors->primes[i] * divisors->primes[i] <= n; i++)
        if (n % divisors->primes[i] == 0)
            return false;
    return n >= 2;
}

static farspan_status count_range(void *context, size_t begin, size_t end, int worker, void *count)
{
    (void)worker;
    const struct batch *batch = context;
    for (size_t i = begin; i < end; i++)
        *(uint64_t *)count += is_prime(batch->divisors, batch->first + i);
    return FARSPAN_OK;
}

static void add(void *context, void *count, const void *next)
{
    (void)context;
    *(uint64_t *)count += *(const uint64_t *)next;
}

int main(void)
{
    check(farspan_init());
    struct counters *counters;
    check(farspan_heap_alloc_zeroed(1, sizeof *counters, (void **)&counters));

    struct divisors *divisors;
    check(farspan_shared_alloc(sizeof *divisors, (void **)&divisors));
    if (farspan_node_rank() == 0)
        for (uint64_t n = 2; n < ROOT; n++)
            if (is_prime(divisors, n))
                divisors->primes[divisors->count++] = n;
    check(farspan_barrier(farspan_team_node()));

    farspan_executor *pool;
    check(farspan_executor_create_pool(0, &pool));
    const farspan_reduction counting = {sizeof(uint64_t), &(uint64_t){0}, count_range, add};
    for (struct batch batch = {.divisors = divisors};;) {
        check(farspan_atomic_add_u64(0, &counters->next, BATCH, &batch.first));
        if (batch.first >= LIMIT)
            break;
        uint64_t count;
        check(farspan_executor_reduce(pool, BATCH, ROOT, &counting, &batch, &count));
        check(farspan_atomic_add_u64(0, &counters->primes, count, NULL));
    }
    farspan_executor_destroy(pool);

    check(farspan_barrier(farspan_team_world()));
    if (farspan_rank() == 0)
        printf("%" PRIu64 " primes below %d\n", counters->primes, LIMIT);
    check(farspan_finalize());
    return 0;
}
