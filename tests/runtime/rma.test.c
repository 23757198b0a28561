#include "job.h"

#include <stdlib.h>

typedef farspan_status transfer_fn(int rank, void *dest, const void *src, size_t len);

static void round_trip(transfer_fn *put, transfer_fn *get)
{
    static const size_t lengths[] = {0, 1, 4, 8, 9, 4097, MIB};
    char *block = allocate_zeroed(MIB + 4), *local = malloc(MIB);
    for (int i = 0; i < 7; i++) {
        size_t len = lengths[i];
        fill(local, len, farspan_rank() + i);
        assert_ok(put(next_rank(), block + 3, local, len));
        assert_ok(farspan_quiet());
        barrier();
        assert_true(is_filled(block + 3, len, previous_rank() + i));
        assert_true(block[2] == 0 && block[3 + len] == 0);
        memset(local, 0, len);
        assert_ok(get(next_rank(), local, block + 3, len));
        assert_ok(farspan_quiet());
        assert_true(is_filled(local, len, farspan_rank() + i));
        barrier();
    }
    free(local);
    assert_ok(farspan_heap_free(block));
}

static void transfers_move_exactly_their_bytes(void **state)
{
    (void)state;
    round_trip(farspan_put, farspan_get);
    round_trip(farspan_put_nbi, farspan_get_nbi);
}

static void a_direct_pointer_reaches_the_neighbour(void **state)
{
    (void)state;
    int *word = allocate_zeroed(sizeof *word), *pointer;
    assert_ok(farspan_direct_pointer(farspan_rank(), word, (void **)&pointer));
    assert_ptr_equal(pointer, word);
    assert_ok(farspan_direct_pointer(next_rank(), word, (void **)&pointer));
    assert_ptr_equal(pointer, farspan_locate(next_rank(), word, sizeof *word));
    assert_true(is_neighbour(next_rank()) || !pointer);
    int direct = pointer != NULL, stamp = 100 + farspan_rank();
    if (direct)
        *pointer = stamp;
    else
        assert_ok(farspan_put(next_rank(), word, &stamp, sizeof stamp));
    barrier();
    assert_true(direct || farspan_node_count() > 1);
    assert_int_equal(*word, 100 + previous_rank());
    assert_ok(farspan_heap_free(word));
}

static void each_kind_of_bad_access_has_its_status(void **state)
{
    (void)state;
    char *block = allocate_zeroed(64), local[128] = {1};
    void *pointer;
    assert_fails(farspan_put(-1, block, local, 8), FARSPAN_ERR_RANK, "farspan_put: rank -1 is not in 0..");
    assert_fails(farspan_get(farspan_size(), local, block, 0), FARSPAN_ERR_RANK, "farspan_get: rank");
    assert_fails(farspan_put(0, local, local + 8, 8), FARSPAN_ERR_NOT_SYMMETRIC, "the 8 bytes at 0x");
    assert_fails(farspan_put(0, block, local, 65), FARSPAN_ERR_NOT_SYMMETRIC, "the 65 bytes");
    assert_fails(farspan_get(0, local, block + 8, SIZE_MAX - 3), FARSPAN_ERR_NOT_SYMMETRIC, "not symmetric");
    assert_fails(farspan_put(0, block, NULL, 8), FARSPAN_ERR_ARG, "NULL");
    assert_fails(farspan_get(0, NULL, block, 8), FARSPAN_ERR_ARG, "NULL");
    assert_fails(farspan_direct_pointer(0, local, &pointer), FARSPAN_ERR_NOT_SYMMETRIC, "farspan_direct_pointer");
    assert_ok(farspan_put(0, NULL, NULL, 0));
    barrier();
    assert_true(is_zero(block, 64));
    assert_ok(farspan_heap_free(block));
    assert_fails(farspan_put(0, block, local, 8), FARSPAN_ERR_NOT_SYMMETRIC, "not symmetric");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transfers_move_exactly_their_bytes),
        cmocka_unit_test(a_direct_pointer_reaches_the_neighbour),
        cmocka_unit_test(each_kind_of_bad_access_has_its_status),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
