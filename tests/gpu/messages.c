#include "suite.h"

#include <string.h>

static const size_t lengths[] = {1, 4000, 300000};

static int next(void)
{
    return (rank + 1) % ranks;
}

static int previous(void)
{
    return (rank + ranks - 1) % ranks;
}

static void any_space_sends_to_any_other(void)
{
    farspan_team *world = farspan_team_world();
    for (size_t i = 0; i < COUNT(lengths); i++)
        for (int pair = 0; pair < 16; pair++) {
            size_t len = lengths[i];
            void *out = upload(pair / 4, pattern(len, rank + pair), len), *in = allocate(pair % 4, len);
            farspan_message_info info;
            OK(farspan_send_receive(world, next(), pair, out, len, previous(), pair, in, len, &info));
            CHECK(info.length == len && holds(in, pattern(len, previous() + pair), len));
        }
}

static void every_mode_takes_device_memory(void)
{
    enum { LEN = 50000 };
    farspan_team *world = farspan_team_world();
    OK(farspan_buffer_attach(allocate(FARSPAN_SPACE_HOST, 2 * LEN), 2 * LEN));
    for (farspan_send_mode mode = FARSPAN_SEND_STANDARD; mode <= FARSPAN_SEND_BUFFERED; mode++) {
        void *out = upload(FARSPAN_SPACE_DEVICE, pattern(LEN, rank + mode), LEN),
             *in = allocate(FARSPAN_SPACE_DEVICE, LEN);
        farspan_request *requests[2];
        OK(farspan_receive_start(world, FARSPAN_ANY_RANK, FARSPAN_ANY_TAG, in, LEN, &requests[0]));
        OK(farspan_barrier(world));
        OK(farspan_send_start(world, next(), 0, out, LEN, mode, &requests[1]));
        OK(farspan_request_wait_all(requests, 2, NULL));
        CHECK(holds(in, pattern(LEN, previous() + mode), LEN));
    }
    OK(farspan_buffer_detach(NULL, NULL));
}

static void a_receive_writes_only_what_arrived(void)
{
    farspan_team *world = farspan_team_world();
    char *out = upload(FARSPAN_SPACE_DEVICE, "abcdef", 6), *in = upload(FARSPAN_SPACE_DEVICE, "......", 6);
    farspan_message_info info;
    farspan_request *request;
    OK(farspan_receive_start(world, previous(), 9, in, 6, &request));
    OK(farspan_request_cancel(request, NULL));
    OK(farspan_request_wait(&request, NULL));
    CHECK(holds(in, "......", 6));
    OK(farspan_send(world, next(), 0, out, 2));
    OK(farspan_send(world, next(), 0, out + 2, 4));
    OK(farspan_receive(world, previous(), 0, in, 6, &info));
    CHECK(info.length == 2 && holds(in, "ab....", 6));
    FAILS(farspan_receive(world, previous(), 0, in, 3, &info), FARSPAN_ERR_TRUNCATED, "sent 4 bytes");
    CHECK(holds(in, "cde...", 6));
    FAILS(farspan_send(world, next(), 0, out, 7), FARSPAN_ERR_RANGE, "has 6 bytes");
    FAILS(farspan_receive(world, previous(), 0, in + 1, 6, NULL), FARSPAN_ERR_RANGE, "has 5 bytes");
}

static void a_team_on_devices_sends_after_its_kernels(void)
{
    farspan_team *team;
    OK(farspan_team_create_on(farspan_team_world(), executor, &team));
    int32_t *data = upload(FARSPAN_SPACE_DEVICE, &rank, sizeof *data), got;
    add_later(executor, data, 1, 100);
    OK(farspan_send(team, next(), 0, data, sizeof *data));
    OK(farspan_receive(team, previous(), 0, &got, sizeof got, NULL));
    CHECK(got == previous() + 100);
    OK(farspan_team_destroy(team));
}

const struct test message_tests[] = {TEST(any_space_sends_to_any_other),
                                     TEST(every_mode_takes_device_memory),
                                     TEST(a_receive_writes_only_what_arrived),
                                     TEST(a_team_on_devices_sends_after_its_kernels),
                                     {0}};
