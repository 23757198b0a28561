#include "job.h"

#include <stdlib.h>

static void nobody_leaves_a_barrier_before_all_have_written(void **state)
{
    (void)state;
    int size = farspan_size();
    int *stamps = allocate_zeroed(2 * (size_t)size * sizeof *stamps);
    for (int round = 1; round <= 500; round++) {
        int *row = stamps + round % 2 * size;
        for (int rank = 0; rank < size; rank++)
            assert_ok(farspan_put_nbi(rank, &row[farspan_rank()], &round, sizeof round));
        assert_ok(farspan_barrier(round % 3 || farspan_node_count() > 1 ? farspan_team_world() : farspan_team_node()));
        for (int rank = 0; rank < size; rank++)
            assert_int_equal(row[rank], round);
    }
    assert_ok(farspan_heap_free(stamps));
}

static void a_broadcast_delivers_any_length_from_any_root(void **state)
{
    (void)state;
    static const size_t lengths[] = {0, 1, 64 * KIB, 64 * KIB + 1, 7, 300 * KIB + 3};
    char *buffer = malloc(MIB);
    for (int root = 0; root < farspan_size(); root++)
        for (int i = 0; i < 6; i++) {
            memset(buffer, 0, lengths[i] + 1);
            if (farspan_rank() == root)
                fill(buffer, lengths[i], root + i);
            assert_ok(farspan_broadcast(farspan_team_world(), buffer, lengths[i], root));
            assert_true(is_filled(buffer, lengths[i], root + i));
            assert_int_equal(buffer[lengths[i]], 0);
        }
    free(buffer);
}

static void all_get_the_lowest_ranks_failure(void **state)
{
    (void)state;
    assert_ok(farspan_agree(farspan_team_world(), FARSPAN_OK));
    for (int first = 0; first < farspan_size(); first++) {
        farspan_status mine = FARSPAN_OK;
        if (farspan_rank() >= first)
            mine = farspan_fail(farspan_rank() == first ? FARSPAN_ERR_IO : FARSPAN_ERR_ARG, "%%s %c",
                                'a' + farspan_rank());
        const char expected[] = {'%', 's', ' ', (char)('a' + first), '\0'};
        assert_fails(farspan_agree(farspan_team_world(), mine), FARSPAN_ERR_IO, expected);
    }
}

static void one_ranks_bad_argument_fails_on_all(void **state)
{
    (void)state;
    int word = 0;
    farspan_team *world = farspan_team_world();
    assert_fails(farspan_broadcast(world, &word, 4, is_last_rank() ? 99 : 0), FARSPAN_ERR_RANK, "root 99");
    assert_fails(farspan_broadcast(world, is_last_rank() ? NULL : &word, 4, 0), FARSPAN_ERR_ARG, "is NULL");
    assert_fails(farspan_barrier(NULL), FARSPAN_ERR_ARG, "team is NULL");
}

static void mismatched_calls_are_named_and_survived(void **state)
{
    (void)state;
    if (farspan_size() == 1)
        skip();
    int word = farspan_rank();
    farspan_team *world = farspan_team_world();
    assert_fails(farspan_broadcast(world, &word, is_last_rank() ? 2 : 4, 0), FARSPAN_ERR_MISMATCH,
                 "length is 4 on rank 0 but 2");
    assert_fails(farspan_broadcast(world, &word, 4, farspan_rank()), FARSPAN_ERR_MISMATCH, "root is 0 on rank 0 but 1");
    assert_int_equal(word, farspan_rank());
    assert_fails(farspan_rank() == 1 ? farspan_barrier(world) : farspan_heap_free(NULL), FARSPAN_ERR_MISMATCH,
                 "farspan_heap_free while rank 1 called farspan_barrier");
    assert_ok(farspan_broadcast(world, &word, 4, 1));
    assert_int_equal(word, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nobody_leaves_a_barrier_before_all_have_written),
        cmocka_unit_test(a_broadcast_delivers_any_length_from_any_root),
        cmocka_unit_test(all_get_the_lowest_ranks_failure),
        cmocka_unit_test(one_ranks_bad_argument_fails_on_all),
        cmocka_unit_test(mismatched_calls_are_named_and_survived),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
