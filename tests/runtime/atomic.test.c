#include "job.h"

/* Applies one operation to the next rank's word, and checks the old value that it gives. */
#define EXPECT_OLD(op, tag, expected, ...)                                                                             \
    do {                                                                                                               \
        assert_ok(farspan_atomic_##op##_##tag(next_rank(), &words[1], __VA_ARGS__, &old));                             \
        assert_true(old == (expected));                                                                                \
    } while (0)

/* Defines operations_give_their_results_on_i32, and the same for u32, i64 and u64. */
#define DEFINE_RESULTS_TEST(tag, T)                                                                                    \
    static void operations_give_their_results_on_##tag(void **state)                                                   \
    {                                                                                                                  \
        (void)state;                                                                                                   \
        T *words = allocate_zeroed(3 * sizeof(T)), old;                                                                \
        const T ones = (T)-1, one = 1, low = ones < one ? ones : one, high = ones < one ? one : ones;                  \
        assert_ok(farspan_atomic_set_##tag(next_rank(), &words[1], 12));                                               \
        EXPECT_OLD(and, tag, 12, 10);                                                                                  \
        EXPECT_OLD(or, tag, 8, 9);                                                                                     \
        EXPECT_OLD(xor, tag, 9, 3);                                                                                    \
        EXPECT_OLD(compare_swap, tag, 10, 11, 20);                                                                     \
        EXPECT_OLD(compare_swap, tag, 10, 10, ones);                                                                   \
        EXPECT_OLD(add, tag, ones, 2);                                                                                 \
        EXPECT_OLD(min, tag, 1, ones);                                                                                 \
        EXPECT_OLD(swap, tag, low, 1);                                                                                 \
        EXPECT_OLD(max, tag, 1, ones);                                                                                 \
        assert_ok(farspan_atomic_fetch_##tag(next_rank(), &words[1], &old));                                           \
        assert_true(old == high);                                                                                      \
        barrier();                                                                                                     \
        assert_true(words[0] == 0 && words[1] == high && words[2] == 0);                                               \
        assert_ok(farspan_heap_free(words));                                                                           \
    }
FARSPAN_ATOMIC_TYPES(DEFINE_RESULTS_TEST)

enum { TICKETS_PER_RANK = 30000, THREADS = 3 };

struct counters {
    uint64_t ticket, ticket_sum, highest;
    uint32_t by_compare_swap;
};

static farspan_status take_ticket(struct counters *counters)
{
    uint64_t ticket = 0;
    uint32_t expected, found = 0;
    farspan_status status = farspan_atomic_add_u64(0, &counters->ticket, 1, &ticket);
    if (status == FARSPAN_OK)
        status = farspan_atomic_add_u64(0, &counters->ticket_sum, ticket, NULL);
    if (status == FARSPAN_OK)
        status = farspan_atomic_max_u64(0, &counters->highest, ticket, NULL);
    while (status == FARSPAN_OK) {
        expected = found;
        status = farspan_atomic_compare_swap_u32(0, &counters->by_compare_swap, expected, expected + 1, &found);
        if (found == expected)
            break;
    }
    return status;
}

static farspan_status take_tickets(void *counters, size_t begin, size_t end, int worker)
{
    (void)worker;
    farspan_status status = FARSPAN_OK;
    for (size_t i = begin; i < end && status == FARSPAN_OK; i++)
        status = take_ticket(counters);
    return status;
}

static void no_update_is_lost_among_ranks_and_threads(void **state)
{
    (void)state;
    struct counters *counters = allocate_zeroed(sizeof *counters);
    farspan_executor *pool;
    assert_ok(farspan_executor_create_pool(THREADS, &pool));
    size_t tickets = farspan_node_count() > 1 ? TICKETS_PER_RANK / 100 : TICKETS_PER_RANK; /* Round trips are slow. */
    assert_ok(farspan_executor_for(pool, tickets, 0, take_tickets, counters));
    farspan_executor_destroy(pool);
    barrier();
    uint64_t count = (uint64_t)farspan_size() * tickets;
    struct counters final;
    assert_ok(farspan_get(0, &final, counters, sizeof final));
    assert_int_equal(final.ticket, count);
    assert_int_equal(final.ticket_sum, count * (count - 1) / 2);
    assert_int_equal(final.highest, count - 1);
    assert_int_equal(final.by_compare_swap, count);
    assert_ok(farspan_heap_free(counters));
}

static void bad_words_are_refused(void **state)
{
    (void)state;
    uint32_t *words = allocate_zeroed(16), local = 0;
    assert_fails(farspan_atomic_set_u64(0, (void *)&words[1], 1), FARSPAN_ERR_ARG, "not aligned to 8");
    assert_fails(farspan_atomic_or_u32(0, &local, 1, NULL), FARSPAN_ERR_NOT_SYMMETRIC, "farspan_atomic_or_u32");
    assert_fails(farspan_atomic_or_u32(1000, words, 1, NULL), FARSPAN_ERR_RANK, "rank 1000");
    assert_ok(farspan_heap_free(words));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_update_is_lost_among_ranks_and_threads),
        cmocka_unit_test(bad_words_are_refused),
        cmocka_unit_test(operations_give_their_results_on_i32),
        cmocka_unit_test(operations_give_their_results_on_u32),
        cmocka_unit_test(operations_give_their_results_on_i64),
        cmocka_unit_test(operations_give_their_results_on_u64),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
