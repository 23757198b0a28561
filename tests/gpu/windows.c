#include "suite.h"

#include <stdlib.h>
#include <string.h>

static int next(void)
{
    return (rank + 1) % ranks;
}

static int previous(void)
{
    return (rank + ranks - 1) % ranks;
}

static farspan_window *window_in(farspan_space space, size_t size)
{
    farspan_window *window;
    OK(farspan_window_allocate_in(farspan_team_world(), space, device, size, &window));
    return window;
}

static void put_and_get(farspan_space part, farspan_space local, size_t len)
{
    farspan_window *window = window_in(part, len + 3);
    char *base = farspan_window_base(window), *back = allocate(local, len);
    const unsigned char *mine = pattern(len, rank);
    farspan_request *request;
    OK(farspan_window_put(window, next(), 3, upload(local, mine, len), len));
    OK(farspan_window_barrier(window));
    CHECK(holds(base, "\0\0\0", 3) && holds(base + 3, pattern(len, previous()), len));
    OK(farspan_window_get_start(window, next(), 3, back, len, &request));
    OK(farspan_request_wait(&request, NULL));
    CHECK(holds(back, mine, len));
    FAILS(farspan_window_put(window, next(), 4, back, len), FARSPAN_ERR_RANGE, "outside the window");
    FAILS(farspan_window_get(window, next(), 0, base, len + 4), FARSPAN_ERR_RANGE, "outside the window");
    CHECK(part < FARSPAN_SPACE_DEVICE || !farspan_window_pointer(window, rank));
    OK(farspan_window_destroy(window));
}

static void parts_and_buffers_may_be_in_any_space(void)
{
    for (int pair = 0; pair < 16; pair++)
        put_and_get(pair / 4, pair % 4, 70001);
    put_and_get(rank % 4, FARSPAN_SPACE_DEVICE, 1000);
    put_and_get(FARSPAN_SPACE_DEVICE, FARSPAN_SPACE_DEVICE, 9 << 20);
}

static void strided_accesses_match_the_hosts(void)
{
    enum { SIZE = 6 << 20 };
    static const struct {
        size_t block, offset;
        farspan_dim dims[2];
    } sections[] = {{16, 32, {{5, 32, 48}, {7, 320, 256}}},
                    {8, 4000, {{9, -24, 8}, {3, -400, 80}}},
                    {3, 1, {{4, 5, 0}, {6, 21, 7}}},
                    {4096, 0, {{550, 4112, 4096}, {2, SIZE / 2, SIZE / 2}}}}; /* More than one packet. */
    const unsigned char *theirs = pattern(SIZE, previous()), *mine = pattern(SIZE, rank);
    char *wanted = allocate(FARSPAN_SPACE_HOST, SIZE), *on_host = allocate(FARSPAN_SPACE_HOST, SIZE);
    char *sources[] = {(char *)mine, upload(FARSPAN_SPACE_DEVICE, mine, SIZE)};
    char *backs[] = {on_host, allocate(FARSPAN_SPACE_DEVICE, SIZE)};
    for (int pair = 1; pair < 4; pair++) {
        farspan_window *window = window_in(pair / 2 ? FARSPAN_SPACE_DEVICE : FARSPAN_SPACE_HOST, SIZE);
        for (size_t i = 0; i < COUNT(sections); i++) {
            size_t block = sections[i].block, offset = sections[i].offset, checked = block > 16 ? SIZE : 8192;
            const farspan_dim *dims = sections[i].dims;
            OK(farspan_memory_set(farspan_window_base(window), 0, checked));
            OK(farspan_window_barrier(window));
            OK(farspan_window_put_strided(window, next(), offset, sources[pair % 2], block, 2, dims));
            OK(farspan_window_barrier(window));
            OK(farspan_copy_strided((char *)memset(wanted, 0, checked) + offset, theirs, block, 2, dims));
            CHECK(holds(farspan_window_base(window), wanted, checked));

            farspan_dim same[2] = {{dims[0].count, dims[0].dest_stride, dims[0].dest_stride},
                                   {dims[1].count, dims[1].dest_stride, dims[1].dest_stride}};
            OK(farspan_memory_set(backs[pair % 2], 0, checked));
            OK(farspan_window_get_strided(window, next(), offset, backs[pair % 2] + offset, block, 2, same));
            OK(farspan_copy_strided((char *)memset(wanted, 0, checked) + offset, mine, block, 2, dims));
            CHECK(holds(backs[pair % 2], wanted, checked));
            OK(farspan_window_barrier(window));
        }
        OK(farspan_window_destroy(window));
    }
}

static void atomics_lose_no_update(void)
{
    enum { ROUNDS = 20 };
    int64_t *ones = upload(FARSPAN_SPACE_DEVICE, (int64_t[]){1, 1, 1}, 3 * sizeof *ones), total = 0, old;
    for (int on_device = 0; on_device < 2; on_device++) {
        farspan_window *window = window_in(on_device ? FARSPAN_SPACE_DEVICE : FARSPAN_SPACE_HOST, rank == 0 ? 40 : 0);
        for (int i = 0; i < ROUNDS; i++) {
            OK(farspan_window_accumulate(window, 0, 0, ones, 3, FARSPAN_I64, FARSPAN_SUM));
            OK(farspan_window_fetch_op(window, 0, 8, FARSPAN_I64, FARSPAN_SUM, &(int64_t){10}, &old));
            OK(farspan_window_fetch_op(window, 0, 24, FARSPAN_I64, FARSPAN_SUM, &(int64_t){1}, &old));
            total += old;
        }
        OK(farspan_window_compare_swap(window, 0, 32, FARSPAN_I64, &(int64_t){0}, &(int64_t){5}, &old));
        OK(farspan_window_barrier(window));
        int64_t n = ROUNDS * ranks, sums[2] = {total, old == 0};
        OK(farspan_allreduce(farspan_team_world(), sums, sums, 2, FARSPAN_I64, FARSPAN_SUM));
        CHECK(sums[0] == n * (n - 1) / 2 && sums[1] == 1);
        CHECK(rank > 0 || holds(farspan_window_base(window), (int64_t[]){n, 11 * n, n, n, 5}, 40));
        OK(farspan_window_destroy(window));
        total = 0;
    }
}

static void a_window_may_lie_inside_the_programs_own_allocation(void)
{
    native_use_device(device);
    char *own = native_alloc(4096);
    farspan_window *windows[2];
    for (int i = 0; i < 2; i++) {
        OK(farspan_window_create(farspan_team_world(), own + 1000 * (i + 1), 8, &windows[i]));
        OK(farspan_window_lock(windows[i], next()));
        OK(farspan_window_put(windows[i], next(), 0, &(int64_t){rank + i}, 8));
        OK(farspan_window_unlock(windows[i], next()));
    }
    for (int i = 0; i < 2; i++) {
        OK(farspan_window_destroy(windows[i]));
        CHECK(holds(own + 1000 * (i + 1), &(int64_t){previous() + i}, 8));
    }
    CHECK(native_free(own));
}

static void a_kernel_reaches_a_neighbours_part(void)
{
    farspan_window *window = window_in(FARSPAN_SPACE_DEVICE, sizeof(int32_t));
    CHECK(farspan_window_device_pointer(window, rank) == farspan_window_base(window));
    int32_t *theirs = farspan_window_device_pointer(window, next()), added = theirs ? 5 : 0, got;
#ifdef FSP_MOCK
    CHECK(!theirs == (next() != rank && (getenv("MOCK_NO_IPC") || farspan_node_of(next()) != farspan_node_of(rank))));
    (void)mock_take_record();
    OK(farspan_window_put(window, next(), 0, farspan_window_base(window), next() == rank || !theirs ? 0 : sizeof got));
    CHECK(mock_take_record().host_bytes == 0);
    OK(farspan_window_barrier(window));
#endif
    if (theirs)
        add_later(executor, theirs, 1, added);
    else
        skip("the next rank's memory cannot be imported");
    OK(farspan_executor_wait(executor));
    OK(farspan_window_get(window, next(), 0, &got, sizeof got));
    CHECK(got == added);
    OK(farspan_window_destroy(window));
}

static void one_members_lack_of_memory_fails_all(void)
{
    farspan_window *window;
    size_t size = rank == ranks - 1 ? (size_t)1 << 46 : 8;
    FAILS(farspan_window_allocate_in(farspan_team_world(), FARSPAN_SPACE_DEVICE, device, size, &window),
          FARSPAN_ERR_NOMEM, "70368744177664 bytes were asked for");
}

static void symmetric_memory_is_reached_from_a_device(void)
{
    enum { N = 20000, LEN = N * sizeof(int32_t) };
    static const farspan_dim evens = {N / 2, 8, 8};
    int32_t *there, *back = allocate(FARSPAN_SPACE_DEVICE, LEN);
    uint64_t *signal;
    const unsigned char *mine = pattern(LEN, rank), *theirs = pattern(LEN, previous());
    const char *source = upload(FARSPAN_SPACE_DEVICE, mine, LEN);
    OK(farspan_heap_alloc(LEN + sizeof *signal, (void **)&there));
    signal = (uint64_t *)(there + N);
    for (int way = 0; way < 5; way++) {
        memset(there, 0, LEN);
        OK(farspan_memory_set(back, 0, LEN));
        OK(farspan_barrier(farspan_team_world()));
        if (way < 2)
            OK((way ? farspan_put_nbi : farspan_put)(next(), there, source, LEN));
        else if (way == 2)
            OK(farspan_put_signal(next(), there, source, LEN, signal, FARSPAN_SIGNAL_SET, 1));
        else if (way == 3)
            OK(farspan_accumulate(next(), there, source, N, FARSPAN_I32, FARSPAN_SUM));
        for (int odd = 0; way == 4 && odd < 2; odd++)
            OK(farspan_put_strided(next(), there + odd, source + 4 * odd, 4, 1, &evens));
        OK(farspan_barrier(farspan_team_world()));
        CHECK(memcmp(there, theirs, LEN) == 0);
        if (way < 4)
            OK((way % 2 ? farspan_get_nbi : farspan_get)(next(), back, there, LEN));
        for (int odd = 0; way == 4 && odd < 2; odd++)
            OK(farspan_get_strided(next(), back + odd, there + odd, 4, 1, &evens));
        OK(farspan_barrier(farspan_team_world()));
        CHECK(holds(back, mine, LEN));
    }
    FAILS(farspan_get(next(), back + 1, there, LEN), FARSPAN_ERR_RANGE, "end of its block");
    FAILS(farspan_put(next(), back, there, 4), FARSPAN_ERR_NOT_SYMMETRIC, "not symmetric");
    OK(farspan_heap_free(there));
}

const struct test window_tests[] = {TEST(parts_and_buffers_may_be_in_any_space),
                                    TEST(strided_accesses_match_the_hosts),
                                    TEST(atomics_lose_no_update),
                                    TEST(a_window_may_lie_inside_the_programs_own_allocation),
                                    TEST(a_kernel_reaches_a_neighbours_part),
                                    TEST(one_members_lack_of_memory_fails_all),
                                    TEST(symmetric_memory_is_reached_from_a_device),
                                    {0}};
