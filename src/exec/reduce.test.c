#include "exec/testing.h"

static farspan_status fold_harmonic(void *context, size_t begin, size_t end, int worker, void *value)
{
    (void)context, (void)worker;
    for (size_t i = begin; i < end; i++)
        *(float *)value += 1.0F / (float)(i + 1);
    return FARSPAN_OK;
}

static void add_floats(void *context, void *value, const void *next)
{
    (void)context;
    *(float *)value += *(const float *)next;
}

static void a_float_sum_has_the_bits_of_the_inline_one(void **state)
{
    const farspan_reduction sum = {sizeof(float), &(float){0}, fold_harmonic, add_floats};
    farspan_executor *serial;
    assert_ok(farspan_executor_create_inline(&serial));
    float expected, got;
    assert_ok(farspan_executor_reduce(serial, 100000, 0, &sum, NULL, &expected));
    assert_true(expected > 12.089F && expected < 12.091F);
    for (int round = 0; round < 20; round++) {
        assert_ok(farspan_executor_reduce(*state, 100000, 0, &sum, NULL, &got));
        assert_memory_equal(&got, &expected, sizeof got);
    }
    farspan_executor_destroy(serial);
}

/* A polynomial hash: associative, and changed by any reordering. */
struct hash {
    uint64_t value, scale;
};

static void append_hash(void *context, void *value, const void *next)
{
    (void)context;
    struct hash *left = value;
    const struct hash *right = next;
    *left = (struct hash){left->value * right->scale + right->value, left->scale * right->scale};
}

static farspan_status fold_hash(void *context, size_t begin, size_t end, int worker, void *value)
{
    if (context && begin > 0)
        return farspan_fail(FARSPAN_ERR_FORMAT, "worker %d refuses", worker);
    for (size_t i = begin; i < end; i++)
        append_hash(NULL, value, &(struct hash){i + 1, 31});
    return FARSPAN_OK;
}

static const struct hash empty = {0, 1};
static const farspan_reduction hashing = {sizeof empty, &empty, fold_hash, append_hash};

static void values_are_combined_in_order(void **state)
{
    for (size_t count = 0; count < 20000; count = count * 3 + 1) {
        struct hash expected = empty, got;
        fold_hash(NULL, 0, count, 0, &expected);
        assert_ok(farspan_executor_reduce(*state, count, 3, &hashing, NULL, &got));
        assert_memory_equal(&got, &expected, sizeof got);
    }
}

static void a_failure_leaves_the_result_alone(void **state)
{
    struct hash result = {7, 7};
    assert_fails(farspan_executor_reduce(*state, 100, 1, &hashing, "fail", &result), FARSPAN_ERR_FORMAT, "refuses");
    assert_fails(farspan_executor_reduce(*state, 100, 1, &(farspan_reduction){0}, NULL, &result), FARSPAN_ERR_ARG,
                 "needs");
    assert_int_equal(result.value, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_float_sum_has_the_bits_of_the_inline_one),
        cmocka_unit_test(values_are_combined_in_order),
        cmocka_unit_test(a_failure_leaves_the_result_alone),
    };
    return run_on_each_executor(tests);
}
