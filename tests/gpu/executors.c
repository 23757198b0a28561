#include "suite.h"

#include <string.h>

static int32_t *zero_on_device(void)
{
    return upload(FARSPAN_SPACE_DEVICE, &(int32_t){0}, sizeof(int32_t));
}

static void work_runs_in_order(void)
{
    int32_t *data = zero_on_device(), *seen = allocate(FARSPAN_SPACE_PINNED, 2 * sizeof *seen);
    CHECK(farspan_executor_device(executor) == device && farspan_executor_stream(executor));
    for (int i = 0; i < 2; i++) {
        add_later(executor, data, 1, 10);
        OK(farspan_memory_copy_on(executor, &seen[i], data, sizeof *data));
    }
    for (bool finished = false; !finished;)
        OK(farspan_executor_test(executor, &finished));
    CHECK(seen[0] == 10 && seen[1] == 20);
}

static void an_event_orders_two_executors(void)
{
    int32_t *data = zero_on_device(), *seen = allocate(FARSPAN_SPACE_PINNED, sizeof *seen);
    farspan_executor *others[2];
    farspan_event *added;
    OK(farspan_executor_create_device(device, &others[0]));
    OK(farspan_executor_create_device(FARSPAN_NO_DEVICE, &others[1]));
    OK(farspan_event_create(device, &added));
    OK(farspan_event_wait(added));
    for (int i = 0; i < 2; i++) {
        add_later(executor, data, 1, 1);
        OK(farspan_event_record(added, executor));
        OK(farspan_executor_after(others[i], added));
        OK(farspan_memory_copy_on(others[i], seen, data, sizeof *data));
        farspan_executor_destroy(others[i]);
        CHECK(*seen == i + 1);
    }
    farspan_event_destroy(added);
}

static void events_time_the_work_between_them(void)
{
    int32_t *data = zero_on_device();
    farspan_event *start, *end;
    double seconds;
    OK(farspan_event_create(device, &start));
    OK(farspan_event_create(device, &end));
    double began = farspan_time();
    OK(farspan_event_record(start, executor));
    FAILS(farspan_event_elapsed(start, end, &seconds), FARSPAN_ERR_ARG, "end was never recorded");
    add_later(executor, data, 1, 1);
    OK(farspan_event_record(end, executor));
    for (bool reached = false; !reached;)
        OK(farspan_event_test(end, &reached));
    CHECK(holds(data, &(int32_t){1}, sizeof *data));
    OK(farspan_event_elapsed(start, end, &seconds));
    CHECK(seconds > 0 && seconds <= farspan_time() - began + 0.01);
    farspan_event_destroy(start);
    farspan_event_destroy(end);
}

static void a_failed_launch_has_the_vendors_text(void)
{
    FAILS(farspan_executor_launch(executor, native_launch_too_wide, NULL), FARSPAN_ERR_DEVICE, "nvalid");
    FAILS(farspan_executor_launch(executor, NULL, NULL), FARSPAN_ERR_ARG, "function is NULL");
    FAILS(farspan_executor_launch_with(executor, native_add, NULL, &(farspan_operand){&rank, 1, 4}, 1), FARSPAN_ERR_ARG,
          "farspan_prefetch");
    add_later(executor, zero_on_device(), 1, 1);
}

static void an_adopted_stream_outlives_its_executor(void)
{
    native_use_device(device);
    void *streams[] = {native_stream_create(), NULL};
    int32_t *data = zero_on_device();
    for (int i = 0; i < 2; i++) {
        farspan_executor *adopter;
        OK(farspan_executor_adopt_stream(device, streams[i], &adopter));
        CHECK(farspan_executor_stream(adopter) == streams[i]);
        add_later(adopter, data, 1, 1);
        farspan_executor_destroy(adopter);
        CHECK(holds(data, &(int32_t){i + 1}, sizeof *data));
    }
    CHECK(native_stream_destroy(streams[0]));
}

static void a_blocking_copy_follows_the_default_stream(void)
{
    int32_t *data = zero_on_device();
    native_use_device(device);
    CHECK(native_add(&(struct native_addition){data, 1, 6}, NULL) == 0);
    CHECK(holds(data, &(int32_t){6}, sizeof *data));
}

static farspan_status add_on_own_stream(void *data, size_t begin, size_t end, int worker)
{
    (void)worker;
    farspan_executor *own;
    OK(farspan_executor_create_device(device, &own));
    add_later(own, (int32_t *)data + begin, end - begin, (int32_t)begin);
    add_later(executor, (int32_t *)data + 8 + begin, end - begin, 1);
    farspan_executor_destroy(own);
    return FARSPAN_OK;
}

static void threads_share_a_device(void)
{
    int32_t wanted[16] = {0}, *data = upload(FARSPAN_SPACE_DEVICE, wanted, sizeof wanted);
    farspan_executor *pool;
    OK(farspan_executor_create_pool(4, &pool));
    OK(farspan_executor_for(pool, 8, 1, add_on_own_stream, data));
    farspan_executor_destroy(pool);
    OK(farspan_executor_wait(executor));
    for (int i = 0; i < 16; i++)
        wanted[i] = i < 8 ? i : 1;
    CHECK(holds(data, wanted, sizeof wanted));
}

const struct test executor_tests[] = {TEST(work_runs_in_order),
                                      TEST(an_event_orders_two_executors),
                                      TEST(events_time_the_work_between_them),
                                      TEST(a_failed_launch_has_the_vendors_text),
                                      TEST(an_adopted_stream_outlives_its_executor),
                                      TEST(a_blocking_copy_follows_the_default_stream),
                                      TEST(threads_share_a_device),
                                      {0}};
