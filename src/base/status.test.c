#include "base/testing.h"

#include <farspan/status.h>

#include <pthread.h>
#include <string.h>

static void a_message_can_wrap_the_previous_one(void **state)
{
    (void)state;
    assert_int_equal(farspan_fail(FARSPAN_ERR_FORMAT, "line %d", 7), FARSPAN_ERR_FORMAT);
    farspan_fail(FARSPAN_ERR_FORMAT, "model: %s", farspan_last_error());
    assert_string_equal(farspan_last_error(), "model: line 7");
}

static void a_long_message_is_cut(void **state)
{
    (void)state;
    farspan_fail(FARSPAN_ERR_ARG, "%5000d", 1);
    assert_int_equal(strlen(farspan_last_error()), 1023);
}

static void *fail_elsewhere(void *unused)
{
    farspan_fail(FARSPAN_ERR_IO, "theirs");
    return unused;
}

static void each_thread_has_its_own_message(void **state)
{
    (void)state;
    farspan_fail(FARSPAN_ERR_IO, "mine");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    assert_string_equal(farspan_last_error(), "mine");
}

static void statuses_have_names(void **state)
{
    (void)state;
    assert_string_equal(farspan_status_name(FARSPAN_ERR_RANK), "FARSPAN_ERR_RANK");
    assert_string_equal(farspan_status_name((farspan_status)999), "an unknown status");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_can_wrap_the_previous_one),
        cmocka_unit_test(a_long_message_is_cut),
        cmocka_unit_test(each_thread_has_its_own_message),
        cmocka_unit_test(statuses_have_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
