/* Handles that end in any order or are used too late, and lengths that no buffer has. */
#include "job.h"

static farspan_team *duplicate(farspan_team *parent)
{
    farspan_team *team = NULL;
    assert_ok(farspan_team_split(parent, 0, 0, &team));
    return team;
}

static void a_window_outlives_its_team(void **state)
{
    (void)state;
    farspan_team *team = duplicate(farspan_team_world());
    farspan_window *window;
    int rank = farspan_rank();
    assert_ok(farspan_window_allocate(team, sizeof rank, &window));
    assert_ok(farspan_team_destroy(team));
    assert_fails(farspan_team_destroy(team), FARSPAN_ERR_ARG, "the team has been destroyed");
    assert_ok(farspan_window_lock(window, next_rank()));
    assert_ok(farspan_window_put(window, next_rank(), 0, &rank, sizeof rank));
    assert_ok(farspan_window_unlock(window, next_rank()));
    assert_ok(farspan_window_barrier(window));
    assert_int_equal(*(int *)farspan_window_base(window), previous_rank());
    assert_ok(farspan_window_destroy(window));
    assert_int_equal(farspan_team_size(team), -1);
}

static void requests_outlive_their_team(farspan_team *parent)
{
    enum { LONG = 100000 };
    farspan_team *team = duplicate(parent);
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    char *sent = filled(LONG, rank), *received = malloc(LONG);
    farspan_request *requests[3];
    assert_ok(farspan_barrier_start(team, &requests[2]));
    assert_ok(farspan_receive_start(team, FARSPAN_ANY_RANK, 0, received, LONG, &requests[0]));
    assert_ok(farspan_send_start(team, (rank + 1) % size, 0, sent, LONG, FARSPAN_SEND_STANDARD, &requests[1]));
    assert_ok(farspan_team_destroy(team));
    assert_ok(farspan_request_wait(&requests[0], NULL));
    assert_ok(farspan_request_wait(&requests[1], NULL));
    assert_int_equal(farspan_team_size(team), size);
    assert_ok(farspan_request_wait(&requests[2], NULL));
    assert_true(is_filled(received, LONG, (rank + size - 1) % size));
    assert_int_equal(farspan_team_size(team), -1);
    free(sent);
    free(received);
}

static void a_buffered_message_outlives_the_senders_team_of_threads(void **state)
{
    (void)state;
    farspan_team *handles[2];
    char buffer[8], received[3];
    assert_ok(farspan_team_create_threads(2, handles));
    assert_ok(farspan_buffer_attach(buffer, sizeof buffer));
    assert_ok(farspan_send_as(handles[0], 1, 0, "hi", 3, FARSPAN_SEND_BUFFERED));
    assert_ok(farspan_team_destroy(handles[0]));
    assert_ok(farspan_receive(handles[1], 0, 0, received, sizeof received, NULL));
    assert_ok(farspan_team_destroy(handles[1]));
    assert_int_equal(farspan_team_size(handles[0]), 2);
    assert_ok(farspan_buffer_detach(NULL, NULL));
    assert_int_equal(farspan_team_size(handles[0]), -1);
    assert_string_equal(received, "hi");
}

static void a_destroyed_handle_is_refused(void **state)
{
    (void)state;
    farspan_team *team = duplicate(farspan_team_world());
    farspan_window *window;
    assert_ok(farspan_window_allocate(team, 8, &window));
    assert_ok(farspan_window_destroy(window));
    assert_fails(farspan_window_destroy(window), FARSPAN_ERR_ARG, "the window has been destroyed");
    assert_fails(farspan_window_barrier(window), FARSPAN_ERR_ARG, "the window has been destroyed");
    assert_fails(farspan_window_put(window, 0, 0, "", 1), FARSPAN_ERR_ARG, "the window has been destroyed");
    assert_true(!farspan_window_base(window) && !farspan_window_team(window));
    assert_ok(farspan_team_destroy(team));
    assert_fails(farspan_team_destroy(team), FARSPAN_ERR_ARG, "the team has been destroyed");
    assert_fails(farspan_barrier(team), FARSPAN_ERR_ARG, "the team has been destroyed");
    assert_fails(farspan_send(team, 0, 0, NULL, 0), FARSPAN_ERR_ARG, "the team has been destroyed");
    assert_fails(farspan_role_send(farspan_role_find("typo"), 0, 0, NULL, 0), FARSPAN_ERR_ARG, "the role is NULL");
}

static void a_handle_is_refused_after_its_session(void **state)
{
    (void)state;
    farspan_team *team = duplicate(farspan_team_world());
    farspan_window *window;
    farspan_role *role;
    farspan_request *requests[4];
    assert_ok(farspan_window_allocate(team, 8, &window));
    assert_ok(farspan_role_register("all", &(farspan_role_rule){.kind = FARSPAN_ROLE_REST}, &role));
    for (int i = 0; i < 4; i++)
        assert_ok(farspan_receive_start(team, 0, 0, NULL, 0, &requests[i]));
    assert_ok(farspan_finalize());
    assert_fails(farspan_window_barrier(window), FARSPAN_ERR_NOT_INITIALIZED, "after farspan_finalize");
    assert_fails(farspan_team_destroy(team), FARSPAN_ERR_NOT_INITIALIZED, "after farspan_finalize");
    bool finished = false;
    assert_fails(farspan_request_test(&requests[0], &finished, NULL), FARSPAN_ERR_NOT_INITIALIZED, "not finished");
    assert_ok(farspan_request_cancel(requests[1], NULL));
    assert_fails(farspan_request_wait_all(requests, 2, NULL), FARSPAN_ERR_NOT_INITIALIZED, "not finished");
    assert_true(finished && !requests[0] && !requests[1]);
    assert_ok(farspan_init());
    bool cancelled = true;
    assert_ok(farspan_request_cancel(requests[2], &cancelled));
    assert_false(cancelled);
    assert_fails(farspan_request_wait_all(requests + 2, 2, NULL), FARSPAN_ERR_NOT_INITIALIZED, "not finished");
    assert_fails(farspan_barrier(team), FARSPAN_ERR_ARG, "the team has been destroyed");
    assert_fails(farspan_window_destroy(window), FARSPAN_ERR_ARG, "the window has been destroyed");
    assert_fails(farspan_role_send(role, 0, 0, NULL, 0), FARSPAN_ERR_ARG, "earlier farspan_finalize");
    assert_true(farspan_role_size(role) == 0 && !*farspan_role_name(role) && farspan_role_index(role, 0) == -1);
}

#define assert_too_long(call) assert_fails(call, FARSPAN_ERR_ARG, "no buffer has")

static void refuse_length(size_t len, farspan_role *role, uint64_t *word)
{
    farspan_team *world = farspan_team_world();
    farspan_request *request;
    farspan_window *window;
    char local[8] = "";
    int peer = next_rank();
    assert_too_long(farspan_send(world, peer, 0, local, len));
    for (farspan_send_mode mode = 0; mode <= FARSPAN_SEND_BUFFERED; mode++) {
        assert_too_long(farspan_send_as(world, peer, 0, local, len, mode));
        assert_too_long(farspan_send_start(world, peer, 0, local, len, mode, &request));
    }
    assert_too_long(farspan_receive(world, peer, 0, local, len, NULL));
    assert_too_long(farspan_receive_start(world, peer, 0, local, len, &request));
    assert_too_long(farspan_send_receive(world, peer, 0, local, len, peer, 0, NULL, 0, NULL));
    assert_too_long(farspan_send_receive(world, peer, 0, NULL, 0, peer, 0, local, len, NULL));
    assert_too_long(farspan_role_send(role, 0, 0, local, len));
    assert_too_long(farspan_role_receive(role, 0, 0, local, len, NULL));
    assert_too_long(farspan_buffer_attach(local, len));
    assert_too_long(farspan_window_create(world, local, is_last_rank() ? len : sizeof local, &window));
    assert_too_long(farspan_accumulate(peer, word, local, len, FARSPAN_U8, FARSPAN_SUM));
    assert_too_long(farspan_remote_put(peer, word, local, len));
    assert_too_long(farspan_remote_get(peer, local, word, len));
    assert_fails(farspan_broadcast(world, local, len, 0), FARSPAN_ERR_ARG, NULL);
    assert_fails(farspan_request_wait_all(&request, len, NULL), FARSPAN_ERR_ARG, "no list has");
    assert_fails(farspan_window_allocate(world, len, &window), FARSPAN_ERR_NOMEM, NULL);
    assert_int_not_equal(farspan_put(peer, word, local, len), FARSPAN_OK);
    assert_int_not_equal(farspan_get(peer, local, word, len), FARSPAN_OK);
    assert_int_not_equal(farspan_put_signal(peer, word, local, len, word, FARSPAN_SIGNAL_SET, 1), FARSPAN_OK);
    assert_int_not_equal(farspan_put_strided(peer, word, local, len, 0, NULL), FARSPAN_OK);
}

static void a_length_that_no_buffer_has_is_refused(void **state)
{
    (void)state;
    farspan_role *role;
    uint64_t *word = allocate_zeroed(sizeof *word);
    assert_ok(farspan_role_register("last", &(farspan_role_rule){.kind = FARSPAN_ROLE_LAST}, &role));
    refuse_length((size_t)1 << 60, role, word);
    refuse_length((size_t)-8, role, word);
    assert_fails(farspan_send(farspan_team_world(), 0, 0, word, (size_t)-8), FARSPAN_ERR_ARG, "that is -8");
}

static void send_receive_refuses_to_work_in_place(void **state)
{
    (void)state;
    farspan_team *world = farspan_team_world();
    char data[8] = "";
    int to = next_rank(), from = previous_rank();
    assert_fails(farspan_send_receive(world, to, 0, data, 5, from, 0, data + 4, 4, NULL), FARSPAN_ERR_ARG, "overlap");
    assert_fails(farspan_send_receive(world, to, 0, data + 4, 4, from, 0, data, 5, NULL), FARSPAN_ERR_ARG, "overlap");
    assert_ok(farspan_send_receive(world, to, 0, data, 4, from, 0, data + 4, 4, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_outlives_its_team),
        team_test(requests_outlive_their_team),
        cmocka_unit_test(a_buffered_message_outlives_the_senders_team_of_threads),
        cmocka_unit_test(a_destroyed_handle_is_refused),
        cmocka_unit_test(a_handle_is_refused_after_its_session),
        cmocka_unit_test(send_receive_refuses_to_work_in_place),
        cmocka_unit_test(a_length_that_no_buffer_has_is_refused),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
