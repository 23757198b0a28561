#include "job.h"

static void what_one_rank_writes_all_read(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 5000, 3 * MIB + 1};
    void *regions[3];
    for (int i = 0; i < 3; i++) {
        assert_ok(farspan_shared_alloc(sizes[i], &regions[i]));
        if (farspan_node_rank() == i % farspan_node_size()) {
            assert_true(is_zero(regions[i], sizes[i]));
            fill(regions[i], sizes[i], i);
        }
    }
    assert_ok(farspan_barrier(farspan_team_node()));
    for (int i = 0; i < 3; i++) {
        assert_true(is_filled(regions[i], sizes[i], i));
        assert_ok(farspan_shared_free(regions[i]));
    }
}

static void bad_requests_fail_on_every_rank(void **state)
{
    (void)state;
    void *memory = &memory;
    assert_ok(farspan_shared_alloc(0, &memory));
    assert_null(memory);
    assert_ok(farspan_shared_free(NULL));
    assert_fails(farspan_shared_alloc(SIZE_MAX, &memory), FARSPAN_ERR_NOMEM, "that the node has left");
    if (farspan_size() > 1)
        assert_fails(farspan_shared_alloc(is_last_rank() ? 2 : 1, &memory), FARSPAN_ERR_MISMATCH, "1 on rank 0 but 2");
    assert_ok(farspan_shared_alloc(8, &memory));
    assert_fails(farspan_put(0, memory, "x", 1), FARSPAN_ERR_NOT_SYMMETRIC, "not symmetric");
    assert_ok(farspan_shared_free(memory));
    assert_fails(farspan_shared_free(memory), FARSPAN_ERR_ARG, "not live");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_one_rank_writes_all_read),
        cmocka_unit_test(bad_requests_fail_on_every_rank),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
