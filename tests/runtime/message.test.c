#include "job.h"

struct ring {
    int rank, size, next, previous;
};

static struct ring ring_of(const farspan_team *team)
{
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    return (struct ring){rank, size, (rank + 1) % size, (rank + size - 1) % size};
}

static void every_length_and_mode_arrives_whole(farspan_team *team)
{
    static const size_t lengths[] = {0, 8, 81, 32 * KIB, 32 * KIB + 1, 300 * KIB + 3};
    struct ring ring = ring_of(team);
    for (int i = 0; i < 6; i++)
        for (farspan_send_mode mode = FARSPAN_SEND_STANDARD; mode <= FARSPAN_SEND_READY; mode++) {
            size_t len = lengths[i];
            char *send = filled(len, ring.rank + i), *receive = calloc(len + 9, 1);
            farspan_request *requests[2] = {NULL, NULL};
            farspan_message_info infos[2];
            assert_ok(farspan_receive_start(team, ring.previous, i, receive, len + 9, &requests[0]));
            assert_ok(farspan_barrier(team));
            assert_ok(i % 2 ? farspan_send_as(team, ring.next, i, send, len, mode)
                            : farspan_send_start(team, ring.next, i, send, len, mode, &requests[1]));
            assert_ok(farspan_request_wait_all(requests, 2, infos));
            assert_true(!requests[0] && !requests[1] && infos[1].source == -1);
            assert_true(infos[0].source == ring.previous && infos[0].tag == i && infos[0].length == len);
            assert_true(is_filled(receive, len, ring.previous + i) && is_zero(receive + len, 9));
            assert_ok(farspan_send_receive(team, ring.previous, 1, receive, len, ring.next, 1, send, len, NULL));
            assert_true(is_filled(send, len, ring.rank + i));
            free(send);
            free(receive);
        }
}

/* Far more than a mailbox holds, from all at once, to a member that is not receiving yet. */
static void a_flood_keeps_each_senders_order(farspan_team *team)
{
    enum { COUNT = 700 };
    struct ring ring = ring_of(team);
    int words[300] = {0}, next[16] = {0};
    for (words[0] = 0; words[0] < COUNT; words[0]++)
        assert_ok(farspan_send(team, 0, words[0] % 3, words, words[0] % 2 ? sizeof words : sizeof *words));
    assert_ok(farspan_barrier(team));
    for (int i = 0; ring.rank == 0 && i < COUNT * ring.size; i++) {
        farspan_message_info info;
        assert_ok(farspan_receive(team, FARSPAN_ANY_RANK, FARSPAN_ANY_TAG, words, sizeof words, &info));
        assert_true(words[0] == next[info.source]++ && info.tag == words[0] % 3);
    }
    assert_ok(farspan_barrier(team));
}

static void tags_and_teams_select_and_a_probe_leaves_the_message(farspan_team *team)
{
    struct ring ring = ring_of(team);
    farspan_team *twin;
    assert_ok(farspan_team_split(team, 0, 0, &twin));
    assert_ok(farspan_send(twin, ring.next, 7, "twin", 5));
    assert_ok(farspan_send(team, ring.next, 5, "a", 2));
    assert_ok(farspan_send(team, ring.next, 7, "bc", 3));
    farspan_message_info info;
    char text[8];
    bool found;
    assert_ok(farspan_probe(team, FARSPAN_ANY_RANK, 7, &info));
    assert_true(info.source == ring.previous && info.length == 3);
    assert_ok(farspan_receive(team, ring.previous, 7, text, sizeof text, NULL));
    assert_string_equal(text, "bc");
    assert_ok(farspan_probe_test(team, ring.previous, 7, &found, &info));
    assert_false(found);
    assert_ok(farspan_probe_test(team, ring.previous, FARSPAN_ANY_TAG, &found, &info));
    assert_true(found && info.tag == 5);
    assert_ok(farspan_receive(team, ring.previous, 5, text, sizeof text, NULL));
    assert_ok(farspan_receive(twin, ring.previous, FARSPAN_ANY_TAG, text, sizeof text, NULL));
    assert_string_equal(text, "twin");
    assert_ok(farspan_barrier(team));
    assert_ok(farspan_team_destroy(twin));
}

static void a_synchronous_send_waits_and_a_ready_one_does_not(farspan_team *team)
{
    struct ring ring = ring_of(team);
    farspan_request *request;
    bool finished;
    assert_fails(farspan_send_as(team, ring.next, 4, "x", 1, FARSPAN_SEND_READY), FARSPAN_ERR_NOT_READY,
                 "no receive for the ready send with tag 4");
    assert_ok(farspan_send_start(team, ring.next, 4, "y", 1, FARSPAN_SEND_SYNCHRONOUS, &request));
    assert_ok(farspan_probe(team, ring.previous, 4, NULL));
    assert_ok(farspan_request_test(&request, &finished, NULL));
    assert_false(finished);
    assert_ok(farspan_barrier(team));
    char letter;
    assert_ok(farspan_receive(team, ring.previous, 4, &letter, 1, NULL));
    assert_int_equal(letter, 'y');
    while (!finished)
        assert_ok(farspan_request_test(&request, &finished, NULL));
    assert_ok(farspan_barrier(team));
}

static void a_long_message_is_cut_and_reported(farspan_team *team)
{
    struct ring ring = ring_of(team);
    for (size_t len = 100; len < MIB; len *= 1000) {
        char *send = filled(len, 1), *receive = calloc(len, 1);
        farspan_message_info info;
        assert_fails(farspan_send_receive(team, ring.next, 0, send, len, ring.previous, 0, receive, 60, &info),
                     FARSPAN_ERR_TRUNCATED, "the buffer holds 60");
        assert_true(info.length == len && is_filled(receive, 60, 1) && is_zero(receive + 60, len - 60));
        free(send);
        free(receive);
    }
}

static void waiting_for_any_finds_the_one_that_came(farspan_team *team)
{
    struct ring ring = ring_of(team);
    farspan_request *requests[4] = {NULL};
    int values[4];
    for (int tag = 1; tag < 4; tag++)
        assert_ok(farspan_receive_start(team, ring.previous, tag, &values[tag], sizeof *values, &requests[tag]));
    size_t index;
    farspan_message_info info;
    for (int tag = 3; tag > 1; tag--) {
        assert_ok(farspan_send(team, ring.next, tag, &tag, sizeof tag));
        assert_ok(farspan_request_wait_any(requests, 4, &index, &info));
        assert_true(index == (size_t)tag && values[tag] == tag && !requests[tag]);
        assert_ok(farspan_barrier(team));
    }
    bool cancelled;
    assert_ok(farspan_request_cancel(requests[1], &cancelled));
    assert_ok(farspan_request_wait_any(requests, 4, &index, &info));
    assert_true(cancelled && index == 1 && info.source == -1);
    assert_ok(farspan_request_wait_any(requests, 4, &index, NULL));
    assert_int_equal(index, 4);
    assert_ok(farspan_barrier(team));
}

static void buffered_sends_hold_their_room_until_received(void **state)
{
    (void)state;
    farspan_team *world = farspan_team_world();
    size_t len = 40 * KIB, size;
    char *buffer = malloc(len + 10), *data = filled(len, 2);
    farspan_request *request;
    assert_fails(farspan_send_as(world, 0, 0, "x", 1, FARSPAN_SEND_BUFFERED), FARSPAN_ERR_BUFFER_FULL,
                 "no buffer is attached");
    assert_ok(farspan_buffer_attach(buffer, len + 10));
    assert_fails(farspan_buffer_attach(buffer, 1), FARSPAN_ERR_ARG, "already");
    for (int round = 0; round < 2; round++) {
        assert_ok(farspan_send_as(world, next_rank(), 0, data, len, FARSPAN_SEND_BUFFERED));
        assert_ok(farspan_send_start(world, next_rank(), 0, data, 10, FARSPAN_SEND_BUFFERED, &request));
        assert_ok(farspan_request_wait(&request, NULL));
        assert_fails(farspan_send_as(world, 0, 0, "x", 1, FARSPAN_SEND_BUFFERED), FARSPAN_ERR_BUFFER_FULL,
                     "40970 are in use");
        memset(data, 0, len);
        barrier();
        assert_ok(farspan_receive(world, previous_rank(), 0, data, len, NULL));
        assert_ok(farspan_receive(world, previous_rank(), 0, data, 10, NULL));
        assert_true(is_filled(data, len, 2));
        assert_ok(farspan_send_receive(world, previous_rank(), 1, NULL, 0, next_rank(), 1, NULL, 0, NULL));
    }
    void *returned;
    assert_ok(farspan_buffer_detach(&returned, &size));
    assert_true(returned == buffer && size == len + 10);
    assert_fails(farspan_buffer_detach(NULL, NULL), FARSPAN_ERR_ARG, "no buffer");
    free(buffer);
    free(data);
}

static void *chat(void *tag)
{
    for (int i = 0, seen; i < 300; i++) {
        assert_ok(farspan_send_receive(farspan_team_world(), next_rank(), *(int *)tag, &i, sizeof i, previous_rank(),
                                       *(int *)tag, &seen, sizeof seen, NULL));
        assert_int_equal(seen, i);
    }
    return NULL;
}

static void threads_send_and_receive_at_once(void **state)
{
    (void)state;
    int tags[] = {10, 11, 12};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, chat, &tags[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    barrier();
}

static void bad_arguments_are_named_and_nobody_is_no_error(void **state)
{
    (void)state;
    farspan_team *world = farspan_team_world();
    farspan_message_info info;
    assert_fails(farspan_send(world, FARSPAN_ANY_RANK, 0, "", 1), FARSPAN_ERR_RANK, "rank -1");
    assert_fails(farspan_send(world, 0, -1, "", 1), FARSPAN_ERR_ARG, "tag -1");
    assert_fails(farspan_receive(world, 0, 0, NULL, 1, NULL), FARSPAN_ERR_ARG, "NULL");
    assert_fails(farspan_send_as(world, 0, 0, "", 1, 9), FARSPAN_ERR_ARG, "9 is not");
    assert_fails(farspan_send_start(world, 0, 0, "", 1, FARSPAN_SEND_STANDARD, NULL), FARSPAN_ERR_ARG, "output");
    assert_fails(farspan_probe(NULL, 0, 0, NULL), FARSPAN_ERR_ARG, "team is NULL");
    assert_ok(farspan_send_receive(world, FARSPAN_NO_RANK, 0, "", 1, FARSPAN_NO_RANK, 0, NULL, 0, &info));
    assert_true(info.source == -1 && info.length == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        team_test(every_length_and_mode_arrives_whole),
        team_test(a_flood_keeps_each_senders_order),
        team_test(tags_and_teams_select_and_a_probe_leaves_the_message),
        team_test(a_synchronous_send_waits_and_a_ready_one_does_not),
        team_test(a_long_message_is_cut_and_reported),
        team_test(waiting_for_any_finds_the_one_that_came),
        cmocka_unit_test(buffered_sends_hold_their_room_until_received),
        cmocka_unit_test(threads_send_and_receive_at_once),
        cmocka_unit_test(bad_arguments_are_named_and_nobody_is_no_error),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
