#include "job.h"

#include <stdlib.h>

static void expect_no_job(void)
{
    uint64_t word = 0;
    void *block;
    assert_false(farspan_initialized());
    assert_int_equal(farspan_rank(), -1);
    assert_int_equal(farspan_size(), -1);
    assert_int_equal(farspan_team_size(farspan_team_world()), -1);
    assert_fails(farspan_barrier(farspan_team_world()), FARSPAN_ERR_NOT_INITIALIZED, "farspan_barrier: called before");
    assert_fails(farspan_heap_alloc(8, &block), FARSPAN_ERR_NOT_INITIALIZED, "farspan_heap_alloc");
    assert_fails(farspan_heap_free(NULL), FARSPAN_ERR_NOT_INITIALIZED, "farspan_heap_free");
    assert_fails(farspan_shared_alloc(8, &block), FARSPAN_ERR_NOT_INITIALIZED, "farspan_shared_alloc");
    assert_fails(farspan_put(0, &word, &word, 0), FARSPAN_ERR_NOT_INITIALIZED, "farspan_put");
    assert_fails(farspan_atomic_add_u64(0, &word, 1, NULL), FARSPAN_ERR_NOT_INITIALIZED, "farspan_atomic_add_u64");
    assert_fails(farspan_signal_wait(FARSPAN_ANY_RANK, &word, FARSPAN_CMP_EQ, 1, NULL), FARSPAN_ERR_NOT_INITIALIZED,
                 "wait");
    assert_fails(farspan_quiet(), FARSPAN_ERR_NOT_INITIALIZED, "farspan_quiet");
    assert_fails(farspan_finalize(), FARSPAN_ERR_NOT_INITIALIZED, "farspan_finalize");
}

static void initialisation_is_counted_and_calls_outside_it_fail(void **state)
{
    (void)state;
    expect_no_job();
    assert_ok(farspan_init());
    assert_ok(farspan_init());
    assert_ok(farspan_finalize());
    barrier();
    assert_ok(farspan_finalize());
    expect_no_job();
}

static const char *first_set(const char *const *names)
{
    while (*names && !getenv(*names))
        names++;
    return *names ? getenv(*names) : NULL;
}

static void the_layout_is_the_launchers(void **state)
{
    (void)state;
    const char *rank = first_set((const char *[]){"FARSPAN_RANK", "PMIX_RANK", "PMI_RANK", NULL});
    const char *size =
        first_set((const char *[]){"FARSPAN_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL});
    assert_int_equal(farspan_launched(), rank != NULL);
    assert_ok(farspan_init());
    assert_int_equal(farspan_launched(), rank != NULL);
    assert_int_equal(farspan_rank(), rank ? strtol(rank, NULL, 10) : 0);
    assert_int_equal(farspan_size(), size ? strtol(size, NULL, 10) : 1);
    int before = 0, together = 0, nodes = 0;
    for (int other = 0; other < farspan_size(); other++) {
        before += is_neighbour(other) && other < farspan_rank();
        together += is_neighbour(other);
        assert_in_range(farspan_node_of(other), 0, nodes);
        nodes += farspan_node_of(other) == nodes;
    }
    assert_int_equal(farspan_node_rank(), before);
    assert_int_equal(farspan_node_size(), together);
    assert_int_equal(farspan_node_count(), nodes);
    assert_int_equal(farspan_team_size(farspan_team_world()), farspan_size());
    assert_int_equal(farspan_node_of(farspan_size()), -1);
    assert_ok(farspan_finalize());
}

static void a_job_can_start_again_with_fresh_memory(void **state)
{
    (void)state;
    for (int session = 0; session < 20; session++) {
        assert_ok(farspan_init());
        int *word = allocate_zeroed(sizeof *word), *shared;
        assert_ok(farspan_shared_alloc(sizeof *shared, (void **)&shared));
        assert_int_equal(*shared, 0);
        assert_ok(farspan_put(next_rank(), word, &session, sizeof session));
        barrier();
        assert_int_equal(*word, session);
        if (is_last_rank())
            *shared = 1;
        assert_ok(farspan_finalize());
    }
}

static void a_bad_setting_fails_and_leaves_init_possible(void **state)
{
    (void)state;
    setenv("FARSPAN_HEAP_SIZE", "lots", 1);
    assert_fails(farspan_init(), FARSPAN_ERR_ARG, "FARSPAN_HEAP_SIZE is 'lots'");
    setenv("FARSPAN_HEAP_SIZE", "1M", 1);
    assert_ok(farspan_init());
    void *all = allocate_zeroed(MIB), *more;
    assert_fails(farspan_heap_alloc(1, &more), FARSPAN_ERR_NOMEM, "1048576, the cap that FARSPAN_HEAP_SIZE sets");
    assert_ok(farspan_heap_free(all));
    assert_ok(farspan_heap_alloc(1, &more));
    assert_ok(farspan_finalize());
    unsetenv("FARSPAN_HEAP_SIZE");
}

static void a_back_end_is_present_or_says_why_not(void **state)
{
    (void)state;
    farspan_backend_info info;
    assert_ok(farspan_backend_configure(FARSPAN_BACKEND_HIP, FARSPAN_DISABLED));
    assert_ok(farspan_init());
    int count = 0;
    for (; farspan_backend_query(count, &info) == FARSPAN_OK; count++)
        assert_true(info.name[0] && info.reason[0]);
    assert_int_equal(count, 5);
    assert_ok(farspan_backend_query(FARSPAN_BACKEND_MPI, &info));
    if (!info.present) {
        const char *why = getenv("FARSPAN_RANK") ? "`farspan run`" : farspan_launched() ? "OpenSHMEM" : "one rank";
        assert_fails(farspan_backend_configure(FARSPAN_BACKEND_MPI, FARSPAN_OWNED), FARSPAN_ERR_UNSUPPORTED, why);
    }
    assert_ok(farspan_backend_query(FARSPAN_BACKEND_HIP, &info));
    assert_true(!info.present && info.ownership == FARSPAN_DISABLED && strstr(info.reason, "disabled"));
    assert_fails(farspan_backend_configure(FARSPAN_BACKEND_HIP, FARSPAN_OWNED), FARSPAN_ERR_UNSUPPORTED,
                 "HIP is to be owned");
    assert_fails(farspan_backend_configure(FARSPAN_BACKEND_HIP, 9), FARSPAN_ERR_ARG, "9 is not");
    assert_ok(farspan_finalize());
    if (!farspan_launched()) {
        assert_ok(farspan_backend_configure(FARSPAN_BACKEND_OPENSHMEM, FARSPAN_ADOPTED));
        assert_fails(farspan_init(), FARSPAN_ERR_UNSUPPORTED, "OpenSHMEM");
        assert_ok(farspan_backend_configure(FARSPAN_BACKEND_OPENSHMEM, FARSPAN_OPTIONAL));
    }
    assert_ok(farspan_backend_configure(FARSPAN_BACKEND_HIP, FARSPAN_OPTIONAL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(initialisation_is_counted_and_calls_outside_it_fail),
        cmocka_unit_test(the_layout_is_the_launchers),
        cmocka_unit_test(a_back_end_is_present_or_says_why_not),
        cmocka_unit_test(a_job_can_start_again_with_fresh_memory),
        cmocka_unit_test(a_bad_setting_fails_and_leaves_init_possible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
