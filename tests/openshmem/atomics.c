#include "suite.h"

#include <pthread.h>

/* A generic atomic, completed. In the checks, each PE works on a word of the next, and `...` is nothing, or a context
 * and a comma. */
#define ON(name, ...) (shmem_atomic_##name(__VA_ARGS__), shmem_quiet(), shmem_ctx_quiet(backwards_ctx))

#define CHECK_MOVES(T, pe, ...)                                                                                        \
    {                                                                                                                  \
        T *word = (T *)area, old;                                                                                      \
        ON(set, __VA_ARGS__ word, (T)-2, pe);                                                                          \
        assert_true(shmem_atomic_swap(__VA_ARGS__ word, (T)2.5, pe) == (T)-2);                                         \
        ON(swap_nbi, __VA_ARGS__ &old, word, (T)me, pe);                                                               \
        assert_true(old == (T)2.5 && shmem_atomic_fetch(__VA_ARGS__(const T *) word, pe) == (T)me);                    \
        ON(fetch_nbi, __VA_ARGS__ &old, word, pe);                                                                     \
        assert_true(old == (T)me && shmem_g(word, next) == (T)me && shmem_g(word + 1, next) == 0);                     \
        ON(set, __VA_ARGS__ word, 0, pe);                                                                              \
    }

static void words_are_set_swapped_and_fetched(void **state)
{
    (void)state;
    clear_areas();
    CHECK_MOVES(int, next, )
    CHECK_MOVES(double, next, )
    CHECK_MOVES(float, backwards_pe(next), backwards_ctx, )
    CHECK_MOVES(unsigned long long, backwards_pe(next), backwards_ctx, )
}

#define CHECK_ARITHMETIC(T, pe, ...)                                                                                   \
    {                                                                                                                  \
        T *word = (T *)area, old[3];                                                                                   \
        ON(add, __VA_ARGS__ word, (T)-3, pe);                                                                          \
        ON(inc, __VA_ARGS__ word, pe);                                                                                 \
        assert_true(shmem_atomic_fetch_inc(__VA_ARGS__ word, pe) == (T)-2);                                            \
        assert_true(shmem_atomic_compare_swap(__VA_ARGS__ word, 1, 9, pe) == (T)-1);                                   \
        assert_true(shmem_atomic_fetch_add(__VA_ARGS__ word, 5, pe) == (T)-1);                                         \
        ON(fetch_inc_nbi, __VA_ARGS__ old, word, pe);                                                                  \
        ON(fetch_add_nbi, __VA_ARGS__ old + 1, word, (T)-7, pe);                                                       \
        ON(compare_swap_nbi, __VA_ARGS__ old + 2, word, (T)-2, 0, pe);                                                 \
        assert_true(old[0] == 4 && old[1] == 5 && old[2] == (T)-2);                                                    \
        assert_true(shmem_g(word, next) == 0 && shmem_g(word + 1, next) == 0);                                         \
    }

static void arithmetic_wraps_within_the_word(void **state)
{
    (void)state;
    clear_areas();
    CHECK_ARITHMETIC(int, next, )
    CHECK_ARITHMETIC(size_t, next, )
    CHECK_ARITHMETIC(unsigned, backwards_pe(next), backwards_ctx, )
    CHECK_ARITHMETIC(long long, backwards_pe(next), backwards_ctx, )
}

#define CHECK_BITWISE(T, pe, ...)                                                                                      \
    {                                                                                                                  \
        T *word = (T *)area, old[3];                                                                                   \
        ON(or, __VA_ARGS__ word, 0x0f, pe);                                                                            \
        ON(xor, __VA_ARGS__ word, 0x3c, pe);                                                                           \
        ON(and, __VA_ARGS__ word, 0x1e, pe);                                                                           \
        assert_true(shmem_atomic_fetch_or(__VA_ARGS__ word, 0x03, pe) == 0x12);                                        \
        assert_true(shmem_atomic_fetch_xor(__VA_ARGS__ word, 0x06, pe) == 0x13);                                       \
        assert_true(shmem_atomic_fetch_and(__VA_ARGS__ word, 0x0f, pe) == 0x15);                                       \
        ON(fetch_or_nbi, __VA_ARGS__ old, word, 0x0c, pe);                                                             \
        ON(fetch_xor_nbi, __VA_ARGS__ old + 1, word, 0x03, pe);                                                        \
        ON(fetch_and_nbi, __VA_ARGS__ old + 2, word, 0x11, pe);                                                        \
        assert_true(old[0] == 0x05 && old[1] == 0x0d && old[2] == 0x0e && shmem_g(word, next) == 0);                   \
    }

static void bits_are_combined(void **state)
{
    (void)state;
    clear_areas();
    CHECK_BITWISE(int32_t, next, )
    CHECK_BITWISE(uint64_t, backwards_pe(next), backwards_ctx, )
}

static void every_type_has_its_own_width(void **state)
{
    (void)state;
    clear_areas();
    uint64_t *slot = (uint64_t *)area;
#define CHECK(type, T, unused)                                                                                         \
    assert_true(shmem##type##_atomic_swap((T *)slot, (T)-1, next) == 0 &&                                              \
                shmem##type##_atomic_fetch((T *)slot, next) == (T)-1 && shmem##type##_g((T *)slot + 1, next) == 0);    \
    slot += 2;
    FARSPAN_SHMEM_EXTENDED_AMO(CHECK, )
}

static void deprecated_names_do_the_same(void **state)
{
    (void)state;
    clear_areas();
    long *word = (long *)area;
    float *real = (float *)other_area;
    shmem_set(word, 5, next);
    shmem_set(real, 1.5f, next);
    shmem_fence();
    shmem_inc(word, next);
    shmem_add(word, 10, next);
    shmem_quiet();
    assert_int_equal(shmem_finc(word, next), 16);
    assert_int_equal(shmem_fadd(word, -20, next), 17);
    assert_int_equal(shmem_cswap(word, -3, 8, next), -3);
    assert_int_equal((shmem_swap)(word, 2, next), 8);
    assert_true(shmem_swap(real, 2.5f, next) == 1.5f);
    assert_true(shmem_fetch(word, next) == 2 && shmem_fetch(real, next) == 2.5f);
    unsigned *beyond_the_standard = (unsigned *)area + 4;
    assert_int_equal(shmem_finc(beyond_the_standard, next), 0);
    assert_int_equal(shmem_uint_fetch(beyond_the_standard, next), 1);
}

enum { THREADS = 3, ROUNDS = 100 };

static void *count_on_own_context(void *sum)
{
    shmem_ctx_t ctx;
    if (shmem_ctx_create(SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE, &ctx) != 0)
        return NULL;
    for (int i = 0; i < ROUNDS; i++)
        *(long *)sum += shmem_ctx_long_atomic_fetch_inc(ctx, (long *)area, 0);
    shmem_ctx_destroy(ctx);
    shmem_long_atomic_add((long *)other_area, *(long *)sum, pes - 1);
    return NULL;
}

/* The threads leave their last update for another thread's barrier to complete. */
static void threads_of_all_pes_draw_different_tickets(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    long sums[THREADS] = {0}, tickets = (long)pes * THREADS * ROUNDS;
    clear_areas();
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_on_own_context, &sums[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_barrier_all();
    assert_int_equal(shmem_long_g((long *)other_area, pes - 1), tickets * (tickets - 1) / 2);
}

static void a_lock_excludes_and_completes(void **state)
{
    (void)state;
    clear_areas();
    long *locks = (long *)area, *counts = (long *)other_area;
    for (int i = 0; i < 30; i++) {
        if (i % 2)
            shmem_set_lock(&locks[i % 3]);
        else
            while (shmem_test_lock(&locks[i % 3]) != 0)
                ;
        shmem_long_p(&counts[i % 3], shmem_long_g(&counts[i % 3], pes - 1) + 1, pes - 1);
        shmem_clear_lock(&locks[i % 3]);
    }
    shmem_barrier_all();
    for (int i = 0; i < 3; i++)
        assert_int_equal(shmem_long_g(&counts[i], pes - 1), 10 * pes);
    if (me == 0)
        shmem_set_lock(locks);
    shmem_barrier_all();
    if (me != 0)
        assert_int_equal(shmem_test_lock(locks), 1);
    shmem_barrier_all();
    if (me == 0)
        shmem_clear_lock(locks);
}

int run_atomics(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_set_swapped_and_fetched),
        cmocka_unit_test(arithmetic_wraps_within_the_word),
        cmocka_unit_test(bits_are_combined),
        cmocka_unit_test(every_type_has_its_own_width),
        cmocka_unit_test(deprecated_names_do_the_same),
        cmocka_unit_test(threads_of_all_pes_draw_different_tickets),
        cmocka_unit_test(a_lock_excludes_and_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
