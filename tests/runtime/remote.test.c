/* What the front ends build on: memory outside the symmetric heap, strided transfers and point-to-point
 * synchronisation. */
#include "job.h"

#include <sys/wait.h>
#include <unistd.h>

static long initialised[3] = {7, 8, 9};
static char vast[64 * MIB];

static void *address_on_next(void *mine)
{
    void *theirs;
    assert_ok(farspan_send_receive(farspan_team_world(), previous_rank(), 0, &mine, sizeof mine, next_rank(), 0,
                                   &theirs, sizeof theirs, NULL));
    return theirs;
}

static void the_programs_variables_become_symmetric_and_a_child_gets_a_copy(void **state)
{
    (void)state;
    void *base;
    size_t size;
    assert_false(farspan_is_symmetric(initialised, 1));
    for (int i = 0; farspan_program_data(i, &base, &size); i++)
        assert_ok(farspan_segment_register(base, size));
    assert_true(farspan_is_symmetric(initialised, sizeof initialised) && farspan_is_symmetric(vast, sizeof vast));
    assert_int_equal(farspan_locate(next_rank(), vast, sizeof vast) != NULL, is_neighbour(next_rank()));
    long old;
    assert_ok(farspan_put(next_rank(), &vast[sizeof vast - 3], "hi", 3));
    assert_ok(farspan_atomic_fetch_op(next_rank(), &initialised[1], FARSPAN_I64, FARSPAN_PRODUCT, &(long){3}, &old));
    barrier();
    assert_true(old == 8 && initialised[1] == 24 && vast[5000] == 5);
    pid_t child = fork();
    if (child == 0) {
        initialised[0] = 0;
        _exit(strcmp(&vast[sizeof vast - 3], "hi") != 0 || initialised[2] != 9);
    }
    initialised[2] = 0;
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0 && initialised[0] == 7);
    assert_fails(farspan_segment_expose((void *)"constant", 8), FARSPAN_ERR_ARG, "not all private and writable");
}

static void a_range_that_is_not_exposed_works_all_the_same(void **state)
{
    (void)state;
    static uint64_t *words; /* It stays symmetric, so it is never freed. */
    words = calloc(3, sizeof *words);
    assert_ok(farspan_segment_register(words, 3 * sizeof *words));
    uint64_t stamp = 40 + (uint64_t)farspan_rank();
    assert_ok(farspan_accumulate(0, &words[2], &(uint64_t){1}, 1, FARSPAN_U64, FARSPAN_SUM));
    assert_ok(farspan_put_signal(next_rank(), &words[1], &stamp, sizeof stamp, words, FARSPAN_SIGNAL_ADD, 1));
    assert_ok(farspan_signal_wait(previous_rank(), words, FARSPAN_CMP_EQ, 1, NULL));
    assert_int_equal(words[1], 40 + previous_rank());
    barrier();
    assert_int_equal(words[2], farspan_rank() == 0 ? farspan_size() : 0);
    assert_fails(farspan_put(0, words, vast, 25), FARSPAN_ERR_NOT_SYMMETRIC, "25 bytes");
}

static void a_pointer_is_followed_into_any_memory_of_its_owner(void **state)
{
    (void)state;
    size_t len = 200 * KIB + (size_t)farspan_rank(), next_len = 200 * KIB + (size_t)next_rank();
    char *blocks[] = {NULL, malloc(len)}, *data = malloc(next_len), picked[3];
    assert_ok(farspan_local_alloc(len, (void **)&blocks[0]));
    for (int i = 0; i < 2; i++) {
        fill(blocks[i], len, farspan_rank());
        assert_int_equal(farspan_is_local_block(blocks[i]), i == 0);
        char *theirs = address_on_next(blocks[i]), *mapped = farspan_remote_pointer(next_rank(), theirs, next_len);
        assert_int_equal(mapped != NULL, i ? farspan_size() == 1 : is_neighbour(next_rank()));
        if (mapped)
            assert_true(is_filled(mapped, next_len, next_rank()) &&
                        (mapped == theirs || !farspan_shares_addresses(next_rank())));
        assert_ok(farspan_remote_get(next_rank(), data, theirs, next_len));
        assert_true(is_filled(data, next_len, next_rank()));
        assert_ok(farspan_remote_get_strided(next_rank(), picked, theirs + 100, 1, 1, &(farspan_dim){3, 1, -50}));
        assert_true(picked[0] == data[100] && picked[2] == data[0]);
        assert_ok(farspan_remote_put_strided(next_rank(), theirs, "abc", 1, 1, &(farspan_dim){3, 2, 1}));
        assert_ok(farspan_fence());
        assert_ok(farspan_remote_put(next_rank(), theirs + 1, "XY", 2));
        barrier();
        assert_true(memcmp(blocks[i], "aXY", 3) == 0 && blocks[i][4] == 'c');
    }
    assert_ok(farspan_local_free(blocks[0]));
    assert_fails(farspan_local_free(blocks[0]), FARSPAN_ERR_ARG, "not the start of a live");
    assert_fails(farspan_local_alloc(SIZE_MAX, (void **)&blocks[0]), FARSPAN_ERR_NOMEM, "bytes");
    free(blocks[1]);
    free(data);
}

static void sections_of_every_block_size_make_a_round_trip(void **state)
{
    (void)state;
    char *block = allocate_zeroed(MIB), *data = filled(6000 * 24, 1), *back = malloc(6000 * 24);
    for (ptrdiff_t size = 1; size <= 24; size += size < 4 ? 1 : 4) {
        const farspan_dim out[] = {{2, size, size}, {1000, 3 * size, 2 * size}, {3, 4000 * size, 2000 * size}},
                          in[] = {{2, size, size}, {1000, 2 * size, 3 * size}, {3, 2000 * size, 4000 * size}};
        assert_ok(farspan_put_strided(next_rank(), block, data, (size_t)size, 3, out));
        barrier();
        assert_memory_equal(block + (4000 * 2 + 3 * 999 + 1) * size, data + 5999 * size, (size_t)size);
        assert_ok(farspan_get_strided(next_rank(), back, block, (size_t)size, 3, in));
        assert_memory_equal(data, back, 6000 * (size_t)size);
        barrier();
    }
    assert_ok(farspan_put_strided(0, NULL, NULL, 8, 1, &(farspan_dim){0, 8, 8}));
    assert_fails(farspan_put_strided(0, block, data, 8, 1, &(farspan_dim){2, -8, 8}), FARSPAN_ERR_NOT_SYMMETRIC,
                 "16 bytes");
    assert_fails(farspan_copy_strided(back, data, 8, 1, &(farspan_dim){SIZE_MAX / 2, 8, 8}), FARSPAN_ERR_ARG,
                 "overflow");
    assert_fails(farspan_get_strided(0, back, block, 8, 17, NULL), FARSPAN_ERR_LIMIT, "17 dimensions");
    assert_ok(farspan_heap_free(block));
    free(data);
    free(back);
}

static bool is_set(void *flag)
{
    return __atomic_load_n((short *)flag, __ATOMIC_RELAXED) != 0;
}

static void pairs_meet_and_a_wait_sees_any_word(void **state)
{
    (void)state;
    int *stamps = allocate_zeroed(3 * sizeof *stamps), partners[] = {next_rank(), previous_rank()};
    for (int round = 1; round <= 100; round++) {
        assert_ok(farspan_put(next_rank(), &stamps[round % 2], &round, sizeof round));
        assert_ok(farspan_sync_with(partners, farspan_size() > 2 ? 2 : 1));
        assert_int_equal(stamps[round % 2], round);
    }
    assert_fails(farspan_sync_with((int[]){0, 0}, 2), FARSPAN_ERR_ARG, "listed twice");
    assert_ok(farspan_put(next_rank(), &stamps[2], &(short){1}, sizeof(short)));
    farspan_wake(next_rank());
    assert_ok(farspan_wait_until(previous_rank(), is_set, &stamps[2]));
    assert_ok(farspan_heap_free(stamps));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_programs_variables_become_symmetric_and_a_child_gets_a_copy),
        cmocka_unit_test(a_range_that_is_not_exposed_works_all_the_same),
        cmocka_unit_test(a_pointer_is_followed_into_any_memory_of_its_owner),
        cmocka_unit_test(sections_of_every_block_size_make_a_round_trip),
        cmocka_unit_test(pairs_meet_and_a_wait_sees_any_word),
    };
    vast[5000] = 5;
    void *base;
    size_t size;
    for (int i = 0; farspan_program_data(i, &base, &size); i++)
        if (farspan_segment_expose(base, size) != FARSPAN_OK)
            return 1;
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
