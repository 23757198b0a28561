#include "job.h"

#include <sched.h>
#include <stdatomic.h>

static farspan_status reverse(void *context, int source, const void *args, size_t len, farspan_active_token *token)
{
    (void)context;
    if (len == 1)
        return farspan_fail(FARSPAN_ERR_FORMAT, "rank %d refuses rank %d", farspan_rank(), source);
    char *reply = malloc(len + 1);
    for (size_t i = 0; i < len; i++)
        reply[i] = ((const char *)args)[len - 1 - i];
    farspan_status status = farspan_active_reply(token, reply, len);
    free(reply);
    return status;
}

static void a_call_of_any_length_gets_its_reply_or_its_failure(void **state)
{
    (void)state;
    static const size_t lengths[] = {0, 2, 81, 32 * KIB + 1, 700 * KIB};
    farspan_handler handler;
    assert_ok(farspan_handler_register(reverse, NULL, &handler));
    for (int i = 0; i < 5; i++) {
        size_t len = lengths[i], got = 99;
        char *data = filled(len, i), *reply = malloc(len + 1);
        farspan_request *request;
        farspan_message_info info;
        assert_ok(farspan_active_call(next_rank(), handler, data, len, reply, len, &got));
        assert_true(got == len && (len == 0 || reply[0] == data[len - 1]));
        assert_ok(farspan_active_call_start(previous_rank(), handler, reply, len, reply, len, &request));
        assert_ok(farspan_request_wait(&request, &info));
        assert_true(info.length == len && is_filled(reply, len, i));
        free(data);
        free(reply);
    }
    char two[2];
    size_t got;
    assert_fails(farspan_active_call(0, handler, "x", 1, NULL, 0, NULL), FARSPAN_ERR_FORMAT, "rank 0 refuses rank");
    assert_fails(farspan_active_call(0, handler, "abc", 3, two, 2, &got), FARSPAN_ERR_TRUNCATED, "sent 3 bytes");
    assert_true(got == 3 && two[0] == 'c');
    assert_fails(farspan_active_send(0, handler + 1, NULL, 0), FARSPAN_ERR_ARG, "not a registered handler");
    assert_fails(farspan_active_send(-1, handler, NULL, 0), FARSPAN_ERR_RANK, "rank -1");
    barrier();
}

static farspan_status count_in_order(void *counts, int source, const void *args, size_t len,
                                     farspan_active_token *token)
{
    (void)len;
    (void)token;
    atomic_int *count = (atomic_int *)counts + source;
    atomic_compare_exchange_strong(count, &(int){*(const int *)args}, *(const int *)args + 1);
    return FARSPAN_OK;
}

static void handlers_run_in_order_while_their_rank_computes(void **state)
{
    (void)state;
    enum { COUNT = 1000 };
    static atomic_int counts[16];
    farspan_handler handler;
    assert_ok(farspan_handler_register(count_in_order, counts, &handler));
    for (int i = 0; i < COUNT; i++)
        assert_ok(farspan_active_send(next_rank(), handler, &i, sizeof i));
    while (counts[previous_rank()] < COUNT) /* No call of the library's. */
        sched_yield();
    assert_ok(farspan_active_send(next_rank(), handler, &(int){COUNT}, sizeof(int)));
    barrier();
    assert_int_equal(counts[previous_rank()], COUNT + 1);
}

static farspan_status try_to_wait(void *context, int source, const void *args, size_t len, farspan_active_token *token)
{
    (void)context;
    (void)args;
    (void)len;
    (void)token;
    return farspan_receive(farspan_team_world(), source, 0, NULL, 0, NULL);
}

static void a_handler_that_would_wait_or_is_missing_fails(void **state)
{
    (void)state;
    farspan_handler handler;
    assert_ok(farspan_handler_register(farspan_rank() == 1 ? NULL : try_to_wait, NULL, &handler));
    assert_fails(farspan_active_call(0, handler, NULL, 0, NULL, 0, NULL), FARSPAN_ERR_UNSUPPORTED,
                 "a handler must not wait");
    if (farspan_size() > 1)
        assert_fails(farspan_active_call(1, handler, NULL, 0, NULL, 0, NULL), FARSPAN_ERR_ARG,
                     "rank 1 has no function");
    barrier();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_of_any_length_gets_its_reply_or_its_failure),
        cmocka_unit_test(handlers_run_in_order_while_their_rank_computes),
        cmocka_unit_test(a_handler_that_would_wait_or_is_missing_fails),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
