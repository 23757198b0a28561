/* Runs one cmocka suite on each kind of executor, which is the tests' state. For tests only. */
#ifndef FSP_EXEC_TESTING_H
#define FSP_EXEC_TESTING_H

#include "base/testing.h"

#include <farspan/executor.h>

#include <stdlib.h>

enum { MOST_TEST_WORKERS = 7 };

static inline int make_inline(void **state)
{
    return farspan_executor_create_inline((farspan_executor **)state);
}

static inline int make_pair(void **state)
{
    return farspan_executor_create_pool(2, (farspan_executor **)state);
}

/* Its threads sleep at once, which tries the wake-ups. */
static inline int make_sleepy_crowd(void **state)
{
    setenv("FARSPAN_SPIN_US", "0", 1);
    return farspan_executor_create_pool(MOST_TEST_WORKERS, (farspan_executor **)state);
}

static inline int destroy_executor(void **state)
{
    farspan_executor_destroy(*state);
    return 0;
}

#define run_on_each_executor(tests)                                                                                    \
    (cmocka_run_group_tests(tests, make_inline, destroy_executor) +                                                    \
     cmocka_run_group_tests(tests, make_pair, destroy_executor) +                                                      \
     cmocka_run_group_tests(tests, make_sleepy_crowd, destroy_executor))

#endif
