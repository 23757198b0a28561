/* Runs each property on the world team; then a few trials of each on split teams and, with no launcher, on threads.
 * An argument divides the numbers of trials, for slow networks. */
#include "trial.h"

#include <pthread.h>

struct property {
    void (*check)(struct trial *trial);
    int trials;
};

#define PROPERTY(name, trials) {name, trials},
static const struct property properties[] = {PROPERTIES(PROPERTY)};
enum { PROPERTY_COUNT = sizeof properties / sizeof *properties, THREADS = 6, FEW = 8 };

static int divisor = 1;

static void run_trials(const struct property *property, farspan_team *team, int trials, bool end_large)
{
    farspan_executor *executors[3] = {NULL};
    assert_ok(farspan_executor_create_pool(3, &executors[1]));
    assert_ok(farspan_executor_create_inline(&executors[2]));
    for (int number = 0; number < trials; number++) {
        struct trial trial = {.team = team, .rank = farspan_team_rank(team), .ranks = farspan_team_size(team)};
        trial.large = end_large && number == trials - 1;
        trial.executor = executors[(trials - number + trial.rank) % 3];
        trial.seed = (uint64_t)number << 32 | (uint64_t)(property - properties) << 16 | (uint64_t)trial.ranks;
        property->check(&trial);
        end_trial(&trial);
    }
    farspan_executor_destroy(executors[1]);
    farspan_executor_destroy(executors[2]);
}

static void on_the_world(void **state)
{
    const struct property *property = *state;
    run_trials(property, farspan_team_world(), (property->trials + divisor - 1) / divisor, true);
}

static void *run_a_few(void *team)
{
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        run_trials(&properties[i], team, (properties[i].trials + FEW * divisor - 1) / (FEW * divisor), false);
    return NULL;
}

static void arrays_work_on_split_and_reordered_teams(void **state)
{
    (void)state;
    farspan_team *team;
    assert_ok(farspan_team_split(farspan_team_world(), farspan_rank() == 1, -farspan_rank(), &team));
    run_a_few(team);
    assert_ok(farspan_team_destroy(team));
}

static void arrays_work_on_a_team_of_threads(void **state)
{
    (void)state;
    farspan_team *handles[THREADS];
    pthread_t threads[THREADS];
    assert_ok(farspan_team_create_threads(THREADS, handles));
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_a_few, handles[i]), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_ok(farspan_team_destroy(handles[i]));
}

int main(int argc, char **argv)
{
    const struct property *next = properties;
#define PROPERTY_TEST(function, trials) {.name = #function, .test_func = on_the_world},
#define CASE_TEST(function) cmocka_unit_test(function),
    struct CMUnitTest tests[] = {PROPERTIES(PROPERTY_TEST) CASES(CASE_TEST)
                                     cmocka_unit_test(arrays_work_on_split_and_reordered_teams)};
    const struct CMUnitTest without_a_job[] = {cmocka_unit_test(arrays_work_on_a_team_of_threads)};
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        tests[i].initial_state = (void *)next++;
    if (argc > 1 && (divisor = (int)strtol(argv[1], NULL, 10)) < 1)
        return 2;
    int failures = farspan_launched() ? 0 : cmocka_run_group_tests(without_a_job, NULL, NULL);
    assert_ok(farspan_init());
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    assert_ok(farspan_finalize());
    return failures;
}
