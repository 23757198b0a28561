/* Binding on a mock machine: two packages of four cores, where core c has the CPUs 2c and 2c + 1. */
#include "bind_hwloc.h"
#include "base/testing.h"

enum { MOST_RANKS = 9, CPUS = 16 };

static int load(void **state)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return -1;
    *state = topology;
    return hwloc_topology_set_synthetic(topology, "package:2 core:4 pu:2") || hwloc_topology_load(topology);
}

static int unload(void **state)
{
    hwloc_topology_destroy(*state);
    return 0;
}

static void expect(void **state, int ranks, int cpus_per_rank, const unsigned expected[MOST_RANKS])
{
    struct fsp_cpu_mask masks[MOST_RANKS] = {0};
    assert_ok(fsp_bind_plan_on(*state, ranks, cpus_per_rank, masks));
    for (int rank = 0; rank < ranks; rank++) {
        unsigned bits = 0;
        for (int cpu = 0; cpu < CPUS; cpu++)
            bits |= (unsigned)CPU_ISSET(cpu, masks[rank].sets) << cpu;
        assert_int_equal(bits, expected[rank]);
    }
}

static void ranks_get_equal_shares_of_whole_cores(void **state)
{
    expect(state, 2, 0, (unsigned[MOST_RANKS]){0x00ff, 0xff00});
    expect(state, 3, 0, (unsigned[MOST_RANKS]){0x000f, 0x00f0, 0x0f00});
}

static void with_too_few_cores_nobody_is_bound(void **state)
{
    expect(state, 9, 0, (unsigned[MOST_RANKS]){0});
}

static void a_stated_share_prefers_distinct_cores_and_then_wraps(void **state)
{
    expect(state, 2, 2, (unsigned[MOST_RANKS]){0x0005, 0x0050});
    expect(state, 3, 4, (unsigned[MOST_RANKS]){0x000f, 0x00f0, 0x0f00});
    expect(state, 3, 8, (unsigned[MOST_RANKS]){0x00ff, 0xff00, 0x00ff});
    assert_fails(fsp_bind_plan_on(*state, 1, 17, NULL), FARSPAN_ERR_ARG, "only 16 CPUs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_get_equal_shares_of_whole_cores),
        cmocka_unit_test(with_too_few_cores_nobody_is_bound),
        cmocka_unit_test(a_stated_share_prefers_distinct_cores_and_then_wraps),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
