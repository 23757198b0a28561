#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int device_count(void)
{
    int count;
    OK(farspan_device_count(&count));
    return count;
}

static void every_device_is_described(void)
{
    farspan_device_info info, before = {0};
    for (int i = 0; i < device_count(); i++, before = info) {
        size_t free;
        OK(farspan_device_query(i, &info));
        CHECK(info.name[0] && info.multiprocessors > 0 && memcmp(info.uuid, before.uuid, sizeof info.uuid) != 0);
        OK(farspan_device_free_memory(i, &free));
        CHECK(free > 0 && free <= info.memory);
    }
    farspan_backend_info backend;
    OK(farspan_backend_query(before.backend, &backend));
    CHECK(backend.present && strstr(backend.reason, "device"));
    FAILS(farspan_device_query(device_count(), &info), FARSPAN_ERR_ARG, "is not in 0..");
    FAILS(farspan_device_query(-1, &info), FARSPAN_ERR_ARG, "device -1");
    FAILS(farspan_device_count(NULL), FARSPAN_ERR_ARG, "NULL");
}

/* Holds whether the ranks of the node see the same devices or disjoint ones. */
static void devices_are_dealt_out_evenly(void)
{
    enum { MOST = 16 };
    struct share {
        unsigned char uuids[MOST][16];
        int seen, first, count;
    } mine = {.seen = device_count()}, *all = allocate(FARSPAN_SPACE_HOST, (size_t)ranks * sizeof mine);
    OK(farspan_device_choose(farspan_team_world(), &mine.first, &mine.count));
    CHECK(mine.first == device && mine.count >= 1 && mine.first + mine.count <= mine.seen && mine.seen <= MOST);
    for (int i = 0; i < mine.seen; i++) {
        farspan_device_info info;
        OK(farspan_device_query(i, &info));
        memcpy(mine.uuids[i], info.uuid, sizeof info.uuid);
    }
    OK(farspan_allgather(farspan_team_node(), &mine, all, sizeof mine));
    int sharers = 0, users[MOST] = {0};
    for (const struct share *other = all; other < all + farspan_node_size(); other++)
        if (memcmp(other->uuids, mine.uuids, sizeof mine.uuids) == 0) {
            sharers++;
            for (int i = 0; i < other->count; i++)
                users[other->first + i]++;
        }
    for (int i = 0; i < mine.seen; i++)
        CHECK(users[i] >= 1 && users[i] >= sharers / mine.seen && users[i] <= (sharers + mine.seen - 1) / mine.seen);
}

static void a_rank_alone_gets_every_device(void)
{
    int first, count;
    OK(farspan_device_choose(farspan_team_self(), &first, &count));
    CHECK(first == 0 && count == device_count());
    FAILS(farspan_device_choose(farspan_team_world(), rank == 0 ? NULL : &first, NULL), FARSPAN_ERR_ARG, "NULL");
}

static void one_rank_drives_several_devices(void)
{
    if (device_count() < 2) {
        skip("there is one device");
        return;
    }
    enum { N = 1000 };
    farspan_executor *on[2];
    int32_t *data[2], result[N];
    native_use_device(1);
    for (int i = 0; i < 2; i++) {
        OK(farspan_executor_create_device(i, &on[i]));
        OK(farspan_memory_alloc(FARSPAN_SPACE_DEVICE, i, sizeof result, (void **)&data[i]));
    }
    farspan_event *ready;
    OK(farspan_event_create(0, &ready));
    OK(farspan_memory_set_on(on[0], data[0], 0, sizeof result));
    add_later(on[0], data[0], N, 3);
    OK(farspan_event_record(ready, on[0]));
    FAILS(farspan_event_record(ready, on[1]), FARSPAN_ERR_ARG, "is for device 0");
    OK(farspan_executor_after(on[1], ready));
    OK(farspan_memory_copy_on(on[1], data[1], data[0], sizeof result));
    add_later(on[1], data[1], N, 4);
    OK(farspan_executor_wait(on[1]));
    OK(farspan_memory_copy(result, data[1], sizeof result));
    CHECK(result[0] == 7 && result[N - 1] == 7);
    farspan_event_destroy(ready);
    for (int i = 1; i >= 0; i--) {
        farspan_executor_destroy(on[i]);
        OK(farspan_memory_free(data[i]));
    }
    CHECK(native_current_device() == 1);
}

static void a_look_at_other_devices_moves_no_import(void)
{
    for (size_t free, i = 0; i < (size_t)device_count(); i++)
        OK(farspan_device_free_memory((int)i, &free));
    farspan_window *window;
    OK(farspan_window_allocate_in(farspan_team_world(), rank ? FARSPAN_SPACE_HOST : FARSPAN_SPACE_DEVICE, device,
                                  sizeof(int32_t) * (size_t)ranks, &window));
    int32_t *first = farspan_window_device_pointer(window, 0), got;
    if (first)
        add_later(executor, first + rank, 1, 5);
    OK(farspan_executor_wait(executor));
    OK(farspan_window_get(window, 0, sizeof got * (size_t)rank, &got, sizeof got));
    CHECK(got == (first ? 5 : 0));
    OK(farspan_window_destroy(window));
}

const struct test device_tests[] = {TEST(a_look_at_other_devices_moves_no_import),
                                    TEST(every_device_is_described),
                                    TEST(devices_are_dealt_out_evenly),
                                    TEST(a_rank_alone_gets_every_device),
                                    TEST(one_rank_drives_several_devices),
                                    {0}};
