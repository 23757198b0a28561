#include "suite.h"

static void comparisons_are_the_standards(void **state)
{
    (void)state;
    static const struct {
        int cmp, less, equal, greater;
    } table[] = {{SHMEM_CMP_EQ, 0, 1, 0}, {SHMEM_CMP_NE, 1, 0, 1}, {SHMEM_CMP_LT, 1, 0, 0},
                 {SHMEM_CMP_LE, 1, 1, 0}, {SHMEM_CMP_GT, 0, 0, 1}, {SHMEM_CMP_GE, 0, 1, 1}};
    clear_areas();
    for (size_t i = 0; i < COUNT(table); i++) {
        assert_int_equal(shmem_test((int *)area, table[i].cmp, 1), table[i].less);
        assert_int_equal(shmem_test((int *)area, table[i].cmp, 0), table[i].equal);
        assert_int_equal(shmem_test((int *)area, table[i].cmp, -1), table[i].greater);
    }
}

static void every_type_compares_with_its_own_sign_and_width(void **state)
{
    (void)state;
    clear_areas();
#define CHECK(type, T, unused)                                                                                         \
    ((T *)area)[0] = (T)-1;                                                                                            \
    ((T *)area)[1] = 1;                                                                                                \
    shmem##type##_wait_until((T *)area, SHMEM_CMP_EQ, (T)-1);                                                          \
    assert_int_equal(shmem##type##_test((T *)area, SHMEM_CMP_LT, 1), (T)-1 < 1);
    FARSPAN_SHMEM_WAIT(CHECK, )
#define CHECK_SET(type, T, unused)                                                                                     \
    ((T *)area)[0] = (T)-1;                                                                                            \
    ((T *)area)[1] = 1;                                                                                                \
    assert_int_equal(shmem##type##_test_all((T *)area, 2, NULL, SHMEM_CMP_GE, 1), (T)-1 > 1);
    FARSPAN_SHMEM_WAIT(CHECK_SET, )
}

static void a_wait_ends_with_a_put_or_an_atomic(void **state)
{
    (void)state;
    clear_areas();
    long *token = (long *)area;
    short *old_token = (short *)other_area;
    for (long lap = 1; lap <= 20; lap++) {
        shmem_wait_until(token, SHMEM_CMP_GE, me == 0 ? lap - 1 : lap);
        assert_int_equal(*token, me == 0 ? lap - 1 : lap);
        if (lap % 2)
            shmem_long_p(token, lap, next);
        else
            shmem_long_atomic_inc(token, next);
    }
    shmem_short_p(old_token, -7, next);
    shmem_short_wait(old_token, 0);
    assert_int_equal(*old_token, -7);
    shmem_wait(token, 19);
    (shmem_wait_until)(token, SHMEM_CMP_EQ, 20);
}

static void tests_of_sets_honour_the_mask_and_the_vector(void **state)
{
    (void)state;
    clear_areas();
    int *ivars = memcpy(area, (int[]){5, -1, 7, 5}, 4 * sizeof *ivars);
    const int values[] = {5, 0, 7, 0}, without_odd[] = {0, 1, 0, 2}, without_first[] = {1, 0, 0, 0};
    size_t indices[4];
    assert_int_equal(shmem_test_all(ivars, 4, NULL, SHMEM_CMP_GT, 0), 0);
    assert_int_equal(shmem_test_all(ivars, 4, without_odd, SHMEM_CMP_GT, 0), 1);
    assert_int_equal(shmem_test_all_vector(ivars, 4, NULL, SHMEM_CMP_EQ, values), 0);
    assert_int_equal(shmem_test_all_vector(ivars, 4, without_odd, SHMEM_CMP_EQ, values), 1);
    assert_int_equal(shmem_test_any(ivars, 4, NULL, SHMEM_CMP_EQ, 6), SIZE_MAX);
    assert_int_equal(shmem_test_any(ivars, 4, without_first, SHMEM_CMP_EQ, 5), 3);
    assert_int_equal(shmem_test_any_vector(ivars, 4, without_first, SHMEM_CMP_EQ, values), 2);
    assert_int_equal(shmem_test_some(ivars, 4, indices, NULL, SHMEM_CMP_EQ, 6), 0);
    assert_int_equal(shmem_test_some(ivars, 4, indices, NULL, SHMEM_CMP_EQ, 5), 2);
    assert_int_equal(1 << indices[0] | 1 << indices[1], 9);
    assert_int_equal(shmem_test_some_vector(ivars, 4, indices, without_first, SHMEM_CMP_LE, values), 2);
    assert_int_equal(1 << indices[0] | 1 << indices[1], 6);
}

static void an_empty_set_returns_at_once(void **state)
{
    (void)state;
    long *ivars = (long *)area;
    const int none[] = {1, 1};
    size_t indices[2];
    clear_areas();
    shmem_wait_until_all(ivars, 2, none, SHMEM_CMP_EQ, 1);
    shmem_long_wait_until_all_vector(NULL, 0, NULL, SHMEM_CMP_EQ, NULL);
    assert_int_equal(shmem_test_all(ivars, 2, none, SHMEM_CMP_EQ, 1), 1);
    assert_int_equal(shmem_wait_until_any(ivars, 2, none, SHMEM_CMP_EQ, 0), SIZE_MAX);
    assert_int_equal(shmem_long_wait_until_any(NULL, 0, NULL, SHMEM_CMP_EQ, 0), SIZE_MAX);
    assert_int_equal(shmem_wait_until_some(ivars, 2, indices, none, SHMEM_CMP_EQ, 0), 0);
    assert_int_equal(shmem_long_test_some(NULL, 0, NULL, NULL, SHMEM_CMP_EQ, 0), 0);
}

static void alternating_calls_come_to_every_ready_variable(void **state)
{
    (void)state;
    unsigned seen[2] = {0};
    clear_areas();
    for (int i = 0; i < 1000; i++)
        seen[i % 2] |= 1U << shmem_wait_until_any((int *)(i % 2 ? area : other_area), 4, NULL, SHMEM_CMP_EQ, 0);
    assert_int_equal(seen[0] & seen[1], 15);
}

static void waits_on_sets_see_each_pe_once(void **state)
{
    (void)state;
    for (int form = 0; form < 6; form++) {
        unsigned *ivars = (unsigned *)area, values[MOST_PES];
        int done[MOST_PES] = {0};
        size_t count = (size_t)pes, indices[MOST_PES];
        clear_areas();
        for (int pe = 0; pe < pes; pe++) {
            values[pe] = indices[pe] = (unsigned)pe;
            shmem_uint_atomic_set(&ivars[me], (unsigned)me + 1, pe);
        }
        for (size_t left = count, found = count; left > 0; left -= found) {
            if (form == 0)
                shmem_wait_until_all(ivars, count, done, SHMEM_CMP_NE, 0);
            else if (form == 1)
                shmem_wait_until_all_vector(ivars, count, done, SHMEM_CMP_GT, values);
            else if (form == 2)
                found = 1, *indices = shmem_wait_until_any(ivars, count, done, SHMEM_CMP_NE, 0);
            else if (form == 3)
                found = 1, *indices = shmem_wait_until_any_vector(ivars, count, done, SHMEM_CMP_GT, values);
            else if (form == 4)
                found = shmem_wait_until_some(ivars, count, indices, done, SHMEM_CMP_NE, 0);
            else
                found = shmem_wait_until_some_vector(ivars, count, indices, done, SHMEM_CMP_GT, values);
            assert_in_range(found, 1, left);
            for (size_t i = 0; i < found; i++) {
                assert_int_equal(ivars[indices[i]], indices[i] + 1);
                assert_int_equal(done[indices[i]]++, 0);
            }
        }
    }
}

int run_waits(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comparisons_are_the_standards),
        cmocka_unit_test(every_type_compares_with_its_own_sign_and_width),
        cmocka_unit_test(a_wait_ends_with_a_put_or_an_atomic),
        cmocka_unit_test(tests_of_sets_honour_the_mask_and_the_vector),
        cmocka_unit_test(an_empty_set_returns_at_once),
        cmocka_unit_test(alternating_calls_come_to_every_ready_variable),
        cmocka_unit_test(waits_on_sets_see_each_pe_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
