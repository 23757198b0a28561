#include "node/node.h"

#include "base/shortage.test.h"
#include "base/system.h"
#include "base/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { RANKS = 4 };

static void *reserve(size_t size)
{
    return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static size_t address_space_in_use(void)
{
    char pages[64];
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(fgets(pages, sizeof pages, file));
    fclose(file);
    return strtoull(pages, NULL, 10) * fsp_page_size();
}

static void heaps_shrink_to_what_the_system_grants_the_first_rank(void **state)
{
    (void)state;
    const size_t ballast_size = 64 * FSP_GIB, room = 512 * FSP_MIB;
    struct fsp_node first;
    assert_ok(fsp_node_create(RANKS, false, &first));
    struct fsp_node second = first;
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    void *ballast = reserve(ballast_size); /* With it, a quarter of the limit is more than is left. */
    setrlimit(RLIMIT_AS, &(struct rlimit){address_space_in_use() + room, before.rlim_max});
    bool limited = reserve(2 * room) == MAP_FAILED;
    farspan_status status = fsp_node_map_heaps(&first);
    setrlimit(RLIMIT_AS, &before);
    if (ballast == MAP_FAILED || !limited) {
        print_message("RLIMIT_AS is low already, or has no effect\n");
        skip();
    }
    assert_ok(status);
    assert_in_range(fsp_node_heaps_size(&first), room / 16, room / 4);

    assert_ok(fsp_node_map_heaps(&second));
    assert_int_equal(second.heap_size, first.heap_size);
    *fsp_node_local_heap(&first, RANKS - 1) = 'x';
    assert_int_equal(*fsp_node_local_heap(&second, RANKS - 1), 'x');
}

static void a_first_rank_that_cannot_map_leaves_nothing(void **state)
{
    (void)state;
    struct fsp_node node;
    assert_ok(fsp_node_create(RANKS, false, &node));
    size_t before = bytes_mapped();
    fail_allocations_from(0);
    assert_fails(fsp_node_map_heaps(&node), FARSPAN_ERR_NOMEM, "address space for the heaps");
    assert_true(allocation_failed());
    assert_int_equal(bytes_mapped(), before);
    assert_ok(fsp_node_map_heaps(&node));
    assert_true(node.heap_size > FSP_HUGE_PAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heaps_shrink_to_what_the_system_grants_the_first_rank),
        cmocka_unit_test(a_first_rank_that_cannot_map_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
