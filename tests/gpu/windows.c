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

const struct test window_tests[] = {TEST(parts_and_buffers_may_be_in_any_space),
                                    TEST(strided_accesses_match_the_hosts),
                                    TEST(atomics_lose_no_update),
                                    TEST(a_window_may_lie_inside_the_programs_own_allocation),
                                    TEST(a_kernel_reaches_a_neighbours_part),
                                    TEST(one_members_lack_of_memory_fails_all),
                                    {0}};
