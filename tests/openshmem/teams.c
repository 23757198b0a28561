#include "suite.h"

static void a_strided_split_numbers_its_members(void **state)
{
    (void)state;
    shmem_team_t even;
    shmem_team_config_t config = {3};
    int size = (pes + 1) / 2;
    assert_int_equal(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, size, &config, SHMEM_TEAM_NUM_CONTEXTS, &even),
                     0);
    assert_int_equal(even == SHMEM_TEAM_INVALID, me % 2);
    assert_int_equal(shmem_team_my_pe(even), me % 2 ? -1 : me / 2);
    assert_int_equal(shmem_team_n_pes(even), me % 2 ? -1 : size);
    assert_int_equal(shmem_team_translate_pe(even, size - 1, backwards), me % 2 ? -1 : backwards_pe(2 * size - 2));
    assert_int_equal(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 1, even), -1);
    config.num_contexts = 0;
    assert_int_equal(shmem_team_get_config(even, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0, me % 2);
    assert_int_equal(config.num_contexts, me % 2 ? 0 : 3);
    assert_int_equal(shmem_team_get_config(SHMEM_TEAM_WORLD, 0, NULL), 0);
    shmem_team_destroy(even);
}

static void a_bad_split_fails_on_all_and_a_stride_of_zero_is_good_for_one(void **state)
{
    (void)state;
    const int bad[][3] = {{-1, 1, 1}, {0, 1, pes + 1}, {0, -1, 2}, {0, 1, 0}, {0, 0, 2}, {0, INT32_MAX, 3}};
    shmem_team_t team, column;
    for (size_t i = 0; i < COUNT(bad); i++) {
        team = SHMEM_TEAM_WORLD;
        assert_int_not_equal(
            shmem_team_split_strided(SHMEM_TEAM_WORLD, bad[i][0], bad[i][1], bad[i][2], NULL, 0, &team), 0);
        assert_true(team == SHMEM_TEAM_INVALID);
    }
    assert_int_not_equal(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, NULL, 0, &team), 0);
    assert_int_not_equal(shmem_team_split_2d(SHMEM_TEAM_WORLD, 0, NULL, 0, &team, NULL, 0, &column), 0);
    assert_int_equal(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, 0, 1, NULL, 0, &team), 0);
    assert_int_equal(shmem_team_n_pes(team), me == pes - 1 ? 1 : -1);
    shmem_team_destroy(team);
}

static void a_2d_split_gives_rows_and_columns(void **state)
{
    (void)state;
    static int mine, sum;
    for (int width = 1; width <= pes + 1; width++) {
        shmem_team_t row, column;
        assert_int_equal(shmem_team_split_2d(SHMEM_TEAM_WORLD, width, NULL, 0, &row, NULL, 0, &column), 0);
        assert_int_equal(shmem_team_my_pe(row), me % width);
        assert_int_equal(shmem_team_my_pe(column), me / width);
        int wanted = 0;
        for (int pe = me % width; pe < pes; pe += width)
            wanted += pe;
        mine = me;
        shmem_team_sync(column);
        shmem_int_sum_reduce(column, &sum, &mine, 1);
        assert_int_equal(sum, wanted);
        shmem_team_destroy(row);
        shmem_team_destroy(column);
    }
}

static void the_shared_team_is_those_that_pointers_reach(void **state)
{
    (void)state;
    static int variable;
    int *block = shmem_malloc(sizeof *block);
    *block = variable = me;
    shmem_barrier_all();
    for (int pe = 0; pe < pes; pe++) {
        int place = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED);
        int *in_heap = shmem_ptr(block, pe), *in_data = shmem_ptr(&variable, pe);
        if (place < 0) {
            assert_true(!in_heap && !in_data);
            continue;
        }
        assert_true(in_heap && *in_heap == pe && in_data && *in_data == pe);
        assert_ptr_equal(shmem_team_ptr(SHMEM_TEAM_SHARED, block, place), in_heap);
        assert_ptr_equal(shmem_team_ptr(backwards, &variable, backwards_pe(pe)), in_data);
    }
    assert_ptr_equal(shmem_ptr(&variable, me), &variable);
    assert_null(shmem_team_ptr(SHMEM_TEAM_INVALID, block, 0));
    shmem_free(block);
}

static void contexts_know_their_teams(void **state)
{
    (void)state;
    shmem_team_t team;
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    assert_true(shmem_ctx_get_team(ctx, &team) == 0 && team == SHMEM_TEAM_WORLD);
    assert_true(shmem_ctx_get_team(backwards_ctx, &team) == 0 && team == backwards);
    assert_true(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    assert_true(shmem_ctx_get_team(ctx, &team) != 0 && team == SHMEM_TEAM_INVALID);
    shmem_ctx_quiet(ctx);
    shmem_ctx_fence(ctx);
    shmem_ctx_session_start(ctx, 0, NULL, 0);
    shmem_ctx_destroy(ctx);
}

static void destroying_a_team_completes_its_contexts(void **state)
{
    (void)state;
    static int word;
    for (int round = 1; round <= 100; round++) {
        shmem_team_t team;
        shmem_ctx_t ctx;
        assert_int_equal(shmem_team_split_strided(backwards, pes - 1, -1, pes, NULL, 0, &team), 0);
        assert_int_equal(shmem_team_create_ctx(team, SHMEM_CTX_SERIALIZED, &ctx), 0);
        shmem_ctx_int_p(ctx, &word, round + me, next);
        shmem_team_destroy(team);
        shmem_sync_all();
        assert_int_equal(word, round + previous);
    }
}

int run_teams(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_strided_split_numbers_its_members),
        cmocka_unit_test(a_bad_split_fails_on_all_and_a_stride_of_zero_is_good_for_one),
        cmocka_unit_test(a_2d_split_gives_rows_and_columns),
        cmocka_unit_test(the_shared_team_is_those_that_pointers_reach),
        cmocka_unit_test(contexts_know_their_teams),
        cmocka_unit_test(destroying_a_team_completes_its_contexts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
