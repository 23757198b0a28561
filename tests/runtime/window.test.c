#include "job.h"

#include <complex.h>

static size_t size_on(int rank)
{
    return 300 * KIB + 64 * (size_t)rank;
}

/* Runs the body on a new window, on one over the heap, and on one over private memory. All start as zero. */
static void on_windows(void (*body)(farspan_window *window))
{
    farspan_team *world = farspan_team_world();
    size_t size = size_on(farspan_rank());
    void *bases[] = {NULL, allocate_zeroed(size_on(farspan_size())), calloc(size, 1)};
    for (int i = 0; i < 3; i++) {
        farspan_window *window;
        assert_ok(i ? farspan_window_create(world, bases[i], size, &window)
                    : farspan_window_allocate(world, size, &window));
        assert_true(i ? farspan_window_base(window) == bases[i] : is_zero(farspan_window_base(window), size));
        assert_int_equal(farspan_window_size(window, next_rank()), size_on(next_rank()));
        if (i != 1)
            assert_int_equal(farspan_window_pointer(window, next_rank()) != NULL,
                             i ? farspan_size() == 1 : is_neighbour(next_rank()));
        assert_ok(farspan_window_barrier(window));
        body(window);
        assert_ok(farspan_window_destroy(window));
    }
    assert_ok(farspan_heap_free(bases[1]));
    free(bases[2]);
}

static void transfer(farspan_window *window)
{
    for (int form = 0; form < 3; form++) {
        size_t len = form == 1 ? 5 : 290 * KIB;
        char *data = filled(len, farspan_rank() + form), *back = malloc(len);
        farspan_request *request = NULL, **wanted = form == 1 ? NULL : &request;
        assert_ok(form ? farspan_window_put_start(window, next_rank(), 3, data, len, wanted)
                       : farspan_window_put(window, next_rank(), 3, data, len));
        assert_ok(farspan_request_wait(&request, NULL));
        assert_ok(farspan_window_flush(window, next_rank()));
        assert_ok(form ? farspan_window_get_start(window, next_rank(), 3, back, len, wanted)
                       : farspan_window_get(window, next_rank(), 3, back, len));
        assert_ok(form == 1 ? farspan_window_flush_all(window) : farspan_request_wait(&request, NULL));
        assert_memory_equal(data, back, len);
        assert_ok(farspan_window_barrier(window));
        assert_true(is_filled((char *)farspan_window_base(window) + 3, len, previous_rank() + form));
        assert_ok(farspan_window_barrier(window));
        free(data);
        free(back);
    }
}

static void every_form_of_put_and_get_moves_its_bytes(void **state)
{
    (void)state;
    on_windows(transfer);
}

/* A 3 by 4 matrix goes, transposed and with its rows reversed, into one of 4 by 10. */
static void transpose(farspan_window *window)
{
    int matrix[3][4], back[3][4], (*there)[10] = farspan_window_base(window);
    for (int i = 0; i < 12; i++)
        matrix[i / 4][i % 4] = 100 * farspan_rank() + i + 1;
    const farspan_dim out[] = {{4, 40, 4}, {3, -4, 16}}, in[] = {{4, 4, 40}, {3, 16, -4}};
    assert_ok(farspan_window_put_strided(window, next_rank(), 8, matrix, sizeof(int), 2, out));
    assert_ok(farspan_window_barrier(window));
    for (int i = 0; i < 40; i++)
        assert_int_equal(there[i / 10][i % 10], i % 10 < 3 ? 100 * previous_rank() + (2 - i % 10) * 4 + i / 10 + 1 : 0);
    assert_ok(farspan_window_get_strided(window, next_rank(), 8, back, sizeof(int), 2, in));
    assert_memory_equal(matrix, back, sizeof back);
    assert_fails(farspan_window_put_strided(window, 0, 4, matrix, sizeof(int), 2, out), FARSPAN_ERR_RANGE,
                 "reaches back 8 bytes");
    assert_fails(farspan_window_get_strided(window, 0, size_on(0) - 120, back, sizeof(int), 2, in), FARSPAN_ERR_RANGE,
                 "132 bytes");
}

static void a_section_goes_to_its_places_and_no_others(void **state)
{
    (void)state;
    on_windows(transpose);
}

struct totals {
    int64_t tickets;
    double real, least;
    double complex pair;
    uint32_t owner;
    float most;
    int8_t bytes[8];
    int32_t vector[9000];
};

static void update(farspan_window *window)
{
    enum { ROUNDS = 40 };
    int rank = farspan_rank(), size = farspan_size();
    int64_t ticket, sum = 0;
    for (int i = 0; i < ROUNDS; i++) {
        assert_ok(farspan_window_fetch_op(window, 0, offsetof(struct totals, tickets), FARSPAN_I64, FARSPAN_SUM,
                                          &(int64_t){1}, &ticket));
        assert_ok(farspan_window_fetch_op(window, 0, offsetof(struct totals, real), FARSPAN_F64, FARSPAN_SUM,
                                          &(double){0.5}, NULL));
        sum += ticket;
    }
    static struct totals mine;
    for (int i = 0; i < 9000; i++)
        mine.vector[i] = i;
    uint32_t owner;
    assert_ok(farspan_window_fetch_op(window, 0, offsetof(struct totals, least), FARSPAN_F64, FARSPAN_MIN,
                                      &(double){-rank}, NULL));
    assert_ok(farspan_window_fetch_op(window, 0, offsetof(struct totals, most), FARSPAN_F32, FARSPAN_MAX,
                                      &(float){(float)rank}, NULL));
    assert_ok(farspan_window_fetch_op(window, 0, offsetof(struct totals, bytes[3]), FARSPAN_I8, FARSPAN_SUM,
                                      &(int8_t){-1}, NULL));
    assert_ok(farspan_window_accumulate(window, 0, offsetof(struct totals, vector), mine.vector, 9000, FARSPAN_I32,
                                        FARSPAN_SUM));
    assert_ok(farspan_window_accumulate(window, 0, offsetof(struct totals, pair), &(double complex){1 + 2 * I}, 1,
                                        FARSPAN_COMPLEX_F64, FARSPAN_SUM));
    assert_ok(farspan_window_compare_swap(window, 0, offsetof(struct totals, owner), FARSPAN_U32, &(uint32_t){0},
                                          &(uint32_t){rank + 1}, &owner));
    int64_t sums[] = {sum, owner == 0};
    assert_ok(farspan_allreduce(farspan_team_world(), sums, sums, 2, FARSPAN_I64, FARSPAN_SUM));
    assert_true(sums[0] == ROUNDS * size * (ROUNDS * size - 1) / 2 && sums[1] == 1);
    assert_ok(farspan_window_barrier(window));
    assert_ok(farspan_window_get(window, 0, 0, &mine, sizeof mine));
    assert_true(mine.real == 0.5 * ROUNDS * size && mine.least == 1 - size && mine.most == (float)size - 1);
    assert_true(mine.pair == size * (1 + 2 * I) && mine.bytes[3] == -size && !mine.bytes[2] && !mine.bytes[4]);
    assert_true(mine.vector[1] == size && mine.vector[8999] == 8999 * size);
    assert_ok(farspan_window_barrier(window));
    double old;
    assert_ok(farspan_window_fetch_op(window, next_rank(), 64000, FARSPAN_F64, FARSPAN_REPLACE, &(double){2.5}, &old));
    assert_true(old == 0);
    assert_ok(farspan_window_fetch_op(window, next_rank(), 64000, FARSPAN_F64, FARSPAN_NO_OP, NULL, &old));
    assert_true(old == 2.5);
}

static void updates_from_all_ranks_at_once_lose_nothing(void **state)
{
    (void)state;
    on_windows(update);
}

static void count_under_lock(farspan_window *window)
{
    int home = farspan_size() - 1, count;
    for (int i = 0; i < 20; i++) {
        assert_ok(farspan_window_lock(window, home));
        assert_ok(farspan_window_get(window, 0, 0, &count, sizeof count));
        assert_ok(farspan_window_put(window, 0, 0, &(int){count + 1}, sizeof count));
        assert_ok(farspan_window_unlock(window, home));
    }
    assert_ok(farspan_window_barrier(window));
    assert_ok(farspan_window_get(window, 0, 0, &count, sizeof count));
    assert_int_equal(count, 20 * farspan_size());
    bool acquired;
    assert_ok(farspan_window_try_lock(window, home, &acquired));
    assert_ok(farspan_allreduce(farspan_team_world(), &(int){acquired}, &count, 1, FARSPAN_I32, FARSPAN_SUM));
    assert_int_equal(count, 1);
    assert_int_equal(farspan_window_unlock(window, home), acquired ? FARSPAN_OK : FARSPAN_ERR_ARG);
}

static void a_lock_has_one_holder(void **state)
{
    (void)state;
    on_windows(count_under_lock);
}

/* Each rank queues only once it sees that the one before has, so they must get the lock in the order of ranks. */
static void a_lock_is_granted_in_the_order_of_asking(void **state)
{
    (void)state;
    uint64_t *words = allocate_zeroed(2 * sizeof *words), *lock = words, word, place;
    int rank = farspan_rank(), holder;
    *lock = rank == 0 ? UINT64_C(0xffffeffffe) << 24 : 0; /* Its tickets are about to wrap round. */
    barrier();
    do {
        assert_ok(farspan_atomic_fetch_u64(0, lock, &word));
        farspan_progress();
    } while (((word >> 44) + 2) % (1 << 20) != (uint64_t)rank);
    assert_ok(farspan_lock_acquire(0, lock));
    while (rank == 0 && ((word >> 44) + 2) % (1 << 20) != (uint64_t)farspan_size()) {
        assert_ok(farspan_atomic_fetch_u64(0, lock, &word));
        farspan_progress();
    }
    assert_ok(farspan_lock_holder(0, lock, &holder));
    assert_ok(farspan_atomic_add_u64(0, words + 1, 1, &place));
    assert_true(holder == rank && place == (uint64_t)rank);
    assert_ok(farspan_lock_release(0, lock));
    assert_fails(farspan_lock_release(0, lock), FARSPAN_ERR_ARG, "does not hold");
    assert_ok(farspan_heap_free(words));
}

static void a_bad_access_is_refused_with_its_offset_and_size(void **state)
{
    (void)state;
    farspan_window *window;
    char bytes[16] = "";
    assert_fails(farspan_window_create(farspan_team_world(), is_last_rank() ? NULL : bytes, 8, &window),
                 FARSPAN_ERR_ARG, "NULL");
    assert_fails(farspan_window_allocate(farspan_team_world(), is_last_rank() ? SIZE_MAX : 8, &window),
                 FARSPAN_ERR_NOMEM, "bytes");
    assert_ok(farspan_window_allocate(farspan_team_world(), farspan_rank() == 0 ? 100 : 0, &window));
    assert_fails(farspan_window_put(window, 0, 96, bytes, 8), FARSPAN_ERR_RANGE,
                 "8 bytes at offset 96 are outside the window's 100 bytes on rank 0");
    assert_fails(farspan_window_get(window, 0, SIZE_MAX, bytes, 2), FARSPAN_ERR_RANGE, "outside");
    assert_fails(farspan_window_get(window, farspan_size(), 0, bytes, 2), FARSPAN_ERR_RANK, "rank");
    assert_fails(farspan_window_fetch_op(window, 0, 4, FARSPAN_I64, FARSPAN_SUM, bytes, bytes), FARSPAN_ERR_ARG,
                 "not aligned");
    assert_fails(farspan_window_fetch_op(window, 0, 0, FARSPAN_LOCATED_I64, FARSPAN_MIN, bytes, bytes), FARSPAN_ERR_ARG,
                 "wider");
    assert_fails(farspan_window_accumulate(window, 0, 0, bytes, 26, FARSPAN_I32, FARSPAN_SUM), FARSPAN_ERR_RANGE,
                 "104 bytes");
    assert_fails(farspan_window_flush(NULL, 0), FARSPAN_ERR_ARG, "window is NULL");
    assert_ok(farspan_window_put(window, farspan_size() - 1, 0, NULL, 0));
    assert_ok(farspan_window_destroy(window));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_put_and_get_moves_its_bytes),
        cmocka_unit_test(a_section_goes_to_its_places_and_no_others),
        cmocka_unit_test(updates_from_all_ranks_at_once_lose_nothing),
        cmocka_unit_test(a_lock_has_one_holder),
        cmocka_unit_test(a_lock_is_granted_in_the_order_of_asking),
        cmocka_unit_test(a_bad_access_is_refused_with_its_offset_and_size),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
