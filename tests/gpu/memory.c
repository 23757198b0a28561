#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const farspan_space spaces[] = {FARSPAN_SPACE_HOST, FARSPAN_SPACE_PINNED, FARSPAN_SPACE_DEVICE,
                                       FARSPAN_SPACE_MANAGED};

static void a_block_knows_its_space(void)
{
    for (size_t i = 0; i < COUNT(spaces); i++) {
        char *block = allocate(spaces[i], 100);
        farspan_space space;
        int owner;
        OK(farspan_memory_locate(block + 99, &space, &owner));
        CHECK((uintptr_t)block % 64 == 0 && space == spaces[i]);
        CHECK(owner == (space >= FARSPAN_SPACE_DEVICE ? device : FARSPAN_NO_DEVICE));
        CHECK(allocate(spaces[i], 0) == NULL);
    }
}

static void any_two_spaces_copy(void)
{
    enum { LEN = 100003 };
    const unsigned char *bytes = pattern(LEN, 1);
    for (size_t from = 0; from < COUNT(spaces); from++)
        for (size_t to = 0; to < COUNT(spaces); to++) {
            char *src = upload(spaces[from], bytes, LEN), *dest = allocate(spaces[to], LEN);
            OK(farspan_memory_copy(dest, src + 1, LEN - 1));
            CHECK(holds(dest, bytes + 1, LEN - 1));
            OK(farspan_memory_copy_on(executor, dest + 2, src, LEN - 2));
            OK(farspan_executor_wait(executor));
            CHECK(holds(dest, bytes + 1, 2) && holds(dest + 2, bytes, LEN - 2));
        }
}

static void every_space_is_set_in_order(void)
{
    for (size_t i = 0; i < COUNT(spaces); i++) {
        char *block = allocate(spaces[i], 8), *source = upload(FARSPAN_SPACE_DEVICE, "abcdefgh", 8);
        OK(farspan_memory_set(block, 'x', 8));
        CHECK(holds(block, "xxxxxxxx", 8));
        OK(farspan_memory_copy_on(executor, block, source, 7));
        OK(farspan_memory_set_on(executor, block + 1, '-', 3));
        OK(farspan_executor_wait(executor));
        CHECK(holds(block, "a---efgx", 8));
    }
}

static void the_programs_own_device_memory_is_recognised(void)
{
    native_use_device(device);
    char *block = native_alloc(4096), on_stack = 0;
    farspan_space space;
    int owner;
    OK(farspan_memory_locate(block + 100, &space, &owner));
    CHECK(space == FARSPAN_SPACE_DEVICE && owner == device);
    OK(farspan_memory_locate(&on_stack, &space, &owner));
    CHECK(space == FARSPAN_SPACE_HOST && owner == FARSPAN_NO_DEVICE);
    OK(farspan_memory_copy(block + 100, "hello", 5));
    CHECK(holds(block + 100, "hello", 5));
    FAILS(farspan_memory_free(block), FARSPAN_ERR_ARG, "not the start of a live block");
    CHECK(native_free(block));
}

static void running_out_of_device_memory_gives_the_sizes(void)
{
    farspan_device_info info;
    OK(farspan_device_query(device, &info));
    void *block = &info;
    char asked[64];
    snprintf(asked, sizeof asked, "%zu bytes were asked for", 2 * info.memory);
    FAILS(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, device, 2 * info.memory, &block), FARSPAN_ERR_NOMEM, asked);
    CHECK(block == &info && strstr(farspan_last_error(), " are free"));
    FAILS(farspan_memory_alloc(FARSPAN_SPACE_HOST, device, SIZE_MAX, &block), FARSPAN_ERR_NOMEM, "of host memory");
    add_later(executor, upload(FARSPAN_SPACE_DEVICE, &(int32_t){0}, 4), 1, 1); /* The error has not stuck. */
}

static void misuse_is_refused(void)
{
    char *block = allocate(FARSPAN_SPACE_DEVICE, 64), host[128] = "";
    void *other;
    FAILS(farspan_memory_copy(block + 1, host, 64), FARSPAN_ERR_RANGE, "destination has 63 bytes");
    FAILS(farspan_memory_copy_on(executor, host, block, 65), FARSPAN_ERR_RANGE, "source has 64 bytes");
    FAILS(farspan_memory_set(block, 0, 65), FARSPAN_ERR_RANGE, "not 65");
    FAILS(farspan_memory_copy(block + 8, block, 9), FARSPAN_ERR_ARG, "overlap");
    FAILS(farspan_memory_copy(NULL, block, 1), FARSPAN_ERR_ARG, "destination is NULL");
    FAILS(farspan_memory_copy_on(NULL, host, block, 1), FARSPAN_ERR_ARG, "executor is NULL");
    OK(farspan_memory_copy(NULL, NULL, 0));
    FAILS(farspan_memory_free(block + 1), FARSPAN_ERR_ARG, "not the start");
    FAILS(farspan_memory_alloc((farspan_space)4, device, 1, &other), FARSPAN_ERR_ARG, "4 is not a memory space");
    FAILS(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, 9999, 1, &other), FARSPAN_ERR_ARG, "device 9999");
    FAILS(farspan_memory_advise(block, 1, (farspan_advice)3, device, true), FARSPAN_ERR_ARG, "farspan_advice");
    OK(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, device, 1, &other));
    OK(farspan_memory_free(other));
    FAILS(farspan_memory_free(other), FARSPAN_ERR_ARG, "live block");
}

static void hints_change_no_result(void)
{
    enum { N = 1 << 16 };
    for (farspan_space space = FARSPAN_SPACE_DEVICE; space <= FARSPAN_SPACE_MANAGED; space++) {
        int32_t *data = allocate(space, N * sizeof *data);
        OK(farspan_memory_set(data, 0, N * sizeof *data));
        for (int step = 0; step < 6; step++)
            OK(farspan_memory_advise(data, N * sizeof *data, step % 3, device, step < 3));
        OK(farspan_memory_prefetch(executor, data, N * sizeof *data, device));
        for (farspan_prefetch way = FARSPAN_PREFETCH_NONE; way <= FARSPAN_PREFETCH_BOTH_WAYS; way++)
            OK(farspan_executor_launch_with(executor, native_add, &(struct native_addition){data, N, 5},
                                            &(farspan_operand){data, N * sizeof *data, way}, 1));
        OK(farspan_memory_prefetch(executor, data, N * sizeof *data, FARSPAN_NO_DEVICE));
        OK(farspan_executor_wait(executor));
        CHECK(space == FARSPAN_SPACE_MANAGED ? data[N - 1] == 20 : holds(data, &(int32_t){20}, 4));
    }
}

#ifdef FSP_MOCK
static void prefetches_surround_the_kernel_on_the_mock(void)
{
    int32_t *data = allocate(FARSPAN_SPACE_MANAGED, 4);
    for (farspan_prefetch way = FARSPAN_PREFETCH_NONE; way <= FARSPAN_PREFETCH_BOTH_WAYS; way++) {
        char before[32] = "", wanted[96];
        if (way == FARSPAN_PREFETCH_TO_DEVICE || way == FARSPAN_PREFETCH_BOTH_WAYS)
            snprintf(before, sizeof before, "prefetch to %d, ", device);
        snprintf(wanted, sizeof wanted, "%skernel, %s", before,
                 way >= FARSPAN_PREFETCH_TO_HOST ? "prefetch to -1, " : "");
        (void)mock_take_record();
        OK(farspan_executor_launch_with(executor, native_add, &(struct native_addition){data, 1, 0},
                                        &(farspan_operand){data, 4, way}, 1));
        OK(farspan_executor_wait(executor));
        CHECK(strcmp(mock_take_record().hints, wanted) == 0);
    }
    OK(farspan_memory_advise(data, 4, FARSPAN_ADVICE_ACCESSED_BY, FARSPAN_NO_DEVICE, false));
    CHECK(strcmp(mock_take_record().hints, "withdraw 2 for -1, ") == 0);
}

/* The other tests rely on this. */
static void the_host_cannot_touch_device_memory_on_the_mock(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    CHECK(write(ends[1], "xy", 2) == 2);
    CHECK(read(ends[0], allocate(FARSPAN_SPACE_DEVICE, 1), 1) == -1);
    CHECK(read(ends[0], allocate(FARSPAN_SPACE_MANAGED, 1), 1) == 1);
    close(ends[0]);
    close(ends[1]);
}
#endif

const struct test memory_tests[] = {TEST(a_block_knows_its_space),
                                    TEST(any_two_spaces_copy),
                                    TEST(every_space_is_set_in_order),
                                    TEST(the_programs_own_device_memory_is_recognised),
                                    TEST(running_out_of_device_memory_gives_the_sizes),
                                    TEST(misuse_is_refused),
                                    TEST(hints_change_no_result),
                                    MOCK_TEST(prefetches_surround_the_kernel),
                                    MOCK_TEST(the_host_cannot_touch_device_memory),
                                    {0}};
