#include "job.h"

static bool is_odd(void *context, int rank)
{
    (void)context;
    return rank % 2;
}

static void assert_role(const char *name, farspan_role_rule rule, int first, int stride, int size)
{
    farspan_role *role;
    assert_ok(farspan_role_register(name, &rule, &role));
    assert_ptr_equal(farspan_role_find(name), role);
    assert_string_equal(farspan_role_name(role), name);
    assert_int_equal(farspan_role_size(role), size);
    for (int i = 0; i < size; i++)
        assert_true(farspan_role_members(role)[i] == first + i * stride &&
                    farspan_role_rank(role, i) == first + i * stride &&
                    farspan_role_index(role, first + i * stride) == i);
    int index = farspan_role_index(role, farspan_rank()), count = 1;
    assert_int_equal(farspan_role_is_mine(role), index >= 0);
    assert_int_equal(farspan_team_rank(farspan_role_team(role)), index);
    if (index >= 0) {
        assert_ok(farspan_allreduce(farspan_role_team(role), &count, &count, 1, FARSPAN_I32, FARSPAN_SUM));
        assert_int_equal(count, size);
    }
}

static void each_rule_gives_its_members(void **state)
{
    (void)state;
    int size = farspan_size();
    assert_role("first", (farspan_role_rule){.kind = FARSPAN_ROLE_FIRST, .count = 1}, 0, 1, 1);
    assert_role("rest", (farspan_role_rule){.kind = FARSPAN_ROLE_REST}, 1, 1, size - 1);
    assert_role("last", (farspan_role_rule){.kind = FARSPAN_ROLE_LAST}, size - 1, 1, 1);
    assert_role("range", (farspan_role_rule){.kind = FARSPAN_ROLE_RANGE, .first = size / 2, .count = size / 3},
                size / 2, 1, size / 3);
    assert_role("odd", (farspan_role_rule){.kind = FARSPAN_ROLE_PREDICATE, .predicate = is_odd}, 1, 2, size / 2);
    assert_role("all", (farspan_role_rule){.kind = FARSPAN_ROLE_PROGRAM, .program = 0}, 0, 1, size);
    farspan_role *writers;
    assert_ok(farspan_role_register("writers", &(farspan_role_rule){.kind = FARSPAN_ROLE_ONE_PER_NODE}, &writers));
    assert_int_equal(farspan_role_size(writers), farspan_node_count());
    assert_int_equal(farspan_role_is_mine(writers), farspan_node_rank() == 0);
    assert_false(farspan_role_is_mine(farspan_role_find("nobody")));
}

static void a_wildcard_takes_only_the_roles_messages(void **state)
{
    (void)state;
    farspan_role *first = farspan_role_find("first"), *odd = farspan_role_find("odd"), *all = farspan_role_find("all");
    int rank = farspan_rank(), sender;
    farspan_message_info info;
    assert_ok(farspan_role_send(first, 0, 3, &rank, sizeof rank));
    barrier();
    for (int i = 0; rank == 0 && i < farspan_role_size(odd); i++) {
        assert_ok(farspan_role_receive(odd, FARSPAN_ANY_RANK, 3, &sender, sizeof sender, &info));
        assert_int_equal(sender, 2 * info.source + 1);
    }
    for (int even = 0; rank == 0 && even < farspan_size(); even += 2) {
        assert_ok(farspan_role_receive(all, even, FARSPAN_ANY_TAG, &sender, sizeof sender, NULL));
        assert_int_equal(sender, even);
    }
    assert_fails(farspan_role_send(first, 1, 0, "", 1), FARSPAN_ERR_RANK, "'first' has 1 members");
}

static void a_bad_registration_fails_on_all(void **state)
{
    (void)state;
    farspan_role_rule rule = {.kind = FARSPAN_ROLE_FIRST, .count = 1};
    assert_fails(farspan_role_register("first", &rule, NULL), FARSPAN_ERR_ARG, "already");
    assert_fails(farspan_role_register("", &rule, NULL), FARSPAN_ERR_ARG, "name is empty");
    if (farspan_size() > 1)
        assert_fails(farspan_role_register(is_last_rank() ? "a" : "b", &rule, NULL), FARSPAN_ERR_MISMATCH,
                     "name is not the same");
    rule.count = 99;
    assert_fails(farspan_role_register("many", &rule, NULL), FARSPAN_ERR_RANK, "needs 99 ranks");
    assert_null(farspan_role_find("many"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_gives_its_members),
        cmocka_unit_test(a_wildcard_takes_only_the_roles_messages),
        cmocka_unit_test(a_bad_registration_fails_on_all),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
