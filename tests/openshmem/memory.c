#include "suite.h"

static void assert_symmetric(unsigned char *block, size_t size)
{
    assert_non_null(block);
    shmem_uchar_p(&block[size - 1], (unsigned char)(me + 1), next);
    shmem_barrier_all();
    assert_int_equal(block[size - 1], previous + 1);
}

static void every_allocator_gives_symmetric_memory(void **state)
{
    (void)state;
    unsigned char *blocks[5];
    blocks[0] = shmem_malloc(100);
    blocks[1] = shmem_malloc_with_hints(100, SHMEM_MALLOC_ATOMICS_REMOTE | SHMEM_MALLOC_SIGNAL_REMOTE);
    blocks[2] = shmem_align(1 << 16, 100);
    blocks[3] = shmemalign(sizeof(void *), 100);
    blocks[4] = shrealloc(shmalloc(10), 100);
    assert_int_equal((uintptr_t)blocks[2] % (1 << 16), 0);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        assert_symmetric(blocks[i], 100);
        (i < 3 ? shmem_free : shfree)(blocks[i]);
    }
}

static void calloc_clears_memory_that_was_used(void **state)
{
    (void)state;
    shmem_free(memset(shmem_malloc(1000), 1, 1000));
    unsigned char *block = shmem_calloc(250, 4), zeros[999] = {0};
    assert_symmetric(block, 1000);
    assert_memory_equal(block, zeros, sizeof zeros);
    shmem_free(block);
}

static void realloc_keeps_the_content_even_when_it_fails(void **state)
{
    (void)state;
    unsigned char *block = shmem_realloc(NULL, 100), *obstacle = shmem_malloc(1), wanted[100];
    fill(block, 100, me);
    fill(wanted, 100, me);
    assert_null(shmem_realloc(block, SIZE_MAX / 2));
    block = shmem_realloc(block, 1 << 20);
    assert_symmetric(block, 1 << 20);
    assert_memory_equal(block, wanted, 100);
    assert_null(shmem_realloc(block, 0));
    shmem_free(obstacle);
}

static void empty_requests_are_not_collective_and_vast_ones_give_null(void **state)
{
    (void)state;
    if (me == 0) {
        assert_true(!shmem_malloc(0) && !shmem_calloc(0, 8) && !shmem_align(64, 0) && !shmem_realloc(NULL, 0));
        shmem_free(NULL);
    }
    assert_null(shmem_malloc(SIZE_MAX));
    assert_null(shmem_calloc(SIZE_MAX / 2 + 2, 2));
}

static void the_heap_needs_no_size(void **state)
{
    (void)state;
    unsigned char *block = shmem_malloc(300 << 20);
    assert_symmetric(block, 300 << 20);
    shmem_free(block);
}

static void queries_answer_for_any_argument(void **state)
{
    (void)state;
    int local, major, minor, level, initialized;
    char name[SHMEM_MAX_NAME_LEN];
    assert_true(shmem_pe_accessible(next) && !shmem_pe_accessible(pes) && !shmem_pe_accessible(-1));
    assert_true(shmem_addr_accessible(&me, next) && !shmem_addr_accessible(&me, pes));
    assert_true(!shmem_addr_accessible(&local, next) && !shmem_ptr(&local, next) && !shmem_ptr(&me, pes));
    assert_true(_my_pe() == me && _num_pes() == pes);
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    shmem_query_thread(&level);
    shmem_query_initialized(&initialized);
    assert_true(major == 1 && minor == 6 && level == SHMEM_THREAD_MULTIPLE && initialized);
    assert_string_equal(name, SHMEM_VENDOR_STRING);
}

int run_memory(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocator_gives_symmetric_memory),
        cmocka_unit_test(calloc_clears_memory_that_was_used),
        cmocka_unit_test(realloc_keeps_the_content_even_when_it_fails),
        cmocka_unit_test(empty_requests_are_not_collective_and_vast_ones_give_null),
        cmocka_unit_test(the_heap_needs_no_size),
        cmocka_unit_test(queries_answer_for_any_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
