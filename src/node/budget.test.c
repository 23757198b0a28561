#include "node/budget.h"

#include "base/testing.h"

#include <pthread.h>

static struct fsp_node node;
static atomic_bool finished; /* Relaxed: it guards no data. */

static void *ask_for_too_much(void *unused)
{
    while (!atomic_load_explicit(&finished, memory_order_relaxed))
        fsp_budget_take(&node, "greedy", SIZE_MAX - 7, 1);
    return unused;
}

static void a_hopeless_request_fails_no_other(void **state)
{
    (void)state;
    assert_ok(fsp_node_create(2, false, &node));
    assert_fails(fsp_budget_take(&node, "greedy", SIZE_MAX - 7, 1), FARSPAN_ERR_NOMEM, "the node has left");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, ask_for_too_much, NULL), 0);
    int refused = 0;
    for (int i = 0; i < 500; i++)
        if (fsp_budget_take(&node, "modest", 8 * FSP_MIB, 1) == FARSPAN_OK)
            fsp_budget_return(&node, 8 * FSP_MIB);
        else
            refused++;
    atomic_store_explicit(&finished, true, memory_order_relaxed);
    pthread_join(thread, NULL);
    assert_int_equal(refused, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_hopeless_request_fails_no_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
