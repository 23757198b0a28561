#include "job.h"

#include <unistd.h>

struct mailbox {
    uint64_t filled, emptied;
    char data[3000];
};

static void a_signal_never_overtakes_its_data(void **state)
{
    (void)state;
    struct mailbox *box = allocate_zeroed(sizeof *box);
    char data[sizeof box->data];
    for (int round = 1; round <= 500; round++) {
        uint64_t count = (uint64_t)round, seen;
        fill(data, sizeof data, round + farspan_rank());
        assert_ok((round % 2 ? farspan_put_signal : farspan_put_signal_nbi)(next_rank(), box->data, data, sizeof data,
                                                                            &box->filled, FARSPAN_SIGNAL_SET, count));
        assert_ok(farspan_signal_wait(previous_rank(), &box->filled, FARSPAN_CMP_GE, count, &seen));
        assert_int_equal(seen, count);
        assert_true(is_filled(box->data, sizeof data, round + previous_rank()));
        assert_ok(farspan_signal_send(previous_rank(), &box->emptied, FARSPAN_SIGNAL_ADD, 1));
        assert_ok(farspan_signal_wait(FARSPAN_ANY_RANK, &box->emptied, FARSPAN_CMP_EQ, count, NULL));
    }
    assert_ok(farspan_heap_free(box));
}

static void a_sleeper_notices_signals_atomics_and_plain_puts(void **state)
{
    (void)state;
    uint64_t *words = allocate_zeroed(3 * sizeof *words);
    for (int way = 0; way < 3; way++) {
        if (is_last_rank()) {
            usleep(20000);
            assert_ok(farspan_fence());
            assert_ok(way == 0   ? farspan_signal_send(0, &words[way], FARSPAN_SIGNAL_SET, 5)
                      : way == 1 ? farspan_atomic_max_u64(0, &words[way], 5, NULL)
                                 : farspan_put(0, &words[way], &(uint64_t){5}, sizeof *words));
        }
        if (farspan_rank() == 0) {
            uint64_t seen;
            assert_ok(farspan_signal_wait(farspan_size() - 1, &words[way], FARSPAN_CMP_NE, 0, &seen));
            assert_int_equal(seen, 5);
        }
    }
    assert_ok(farspan_heap_free(words));
}

static void every_comparison_means_what_it_says(void **state)
{
    (void)state;
    static const bool expected[][3] = {
        /* 5 against 4, 5 and 6 */
        [FARSPAN_CMP_EQ] = {0, 1, 0}, [FARSPAN_CMP_NE] = {1, 0, 1}, [FARSPAN_CMP_GT] = {1, 0, 0},
        [FARSPAN_CMP_GE] = {1, 1, 0}, [FARSPAN_CMP_LT] = {0, 0, 1}, [FARSPAN_CMP_LE] = {0, 1, 1}};
    uint64_t *signal = allocate_zeroed(sizeof *signal);
    *signal = 5;
    for (farspan_cmp cmp = FARSPAN_CMP_EQ; cmp <= FARSPAN_CMP_LE; cmp++)
        for (uint64_t value = 4; value <= 6; value++) {
            bool met;
            assert_ok(farspan_signal_test(signal, cmp, value, &met));
            assert_int_equal(met, expected[cmp][value - 4]);
        }
    assert_ok(farspan_heap_free(signal));
}

static void a_refused_call_writes_nothing(void **state)
{
    (void)state;
    struct mailbox *box = allocate_zeroed(sizeof *box);
    uint64_t local = 1;
    assert_fails(farspan_put_signal(0, box->data, "x", 1, &local, FARSPAN_SIGNAL_SET, 1), FARSPAN_ERR_NOT_SYMMETRIC,
                 "8 bytes");
    assert_fails(farspan_put_signal(0, &local, "x", 1, &box->filled, FARSPAN_SIGNAL_SET, 1), FARSPAN_ERR_NOT_SYMMETRIC,
                 "1 bytes");
    assert_fails(farspan_signal_send(0, &box->filled, (farspan_signal_op)9, 1), FARSPAN_ERR_ARG, "9 is not");
    assert_fails(farspan_signal_wait(-7, &box->filled, FARSPAN_CMP_EQ, 1, NULL), FARSPAN_ERR_RANK, "rank -7");
    assert_fails(farspan_signal_wait(0, &local, FARSPAN_CMP_EQ, 2, NULL), FARSPAN_ERR_NOT_SYMMETRIC, "wait");
    assert_fails(farspan_signal_wait(0, &box->filled, (farspan_cmp)9, 1, NULL), FARSPAN_ERR_ARG, "9 is not");
    barrier();
    assert_true(is_zero(box, sizeof *box));
    assert_ok(farspan_heap_free(box));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_never_overtakes_its_data),
        cmocka_unit_test(a_sleeper_notices_signals_atomics_and_plain_puts),
        cmocka_unit_test(every_comparison_means_what_it_says),
        cmocka_unit_test(a_refused_call_writes_nothing),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
