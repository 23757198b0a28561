#include "job.h"

/* The team has exactly these members of `parent`, as its queries and a collective both say. It is then destroyed. */
static void assert_members(farspan_team *team, farspan_team *parent, int first, int stride, int size)
{
    int mine = farspan_team_rank(parent), seen[16];
    assert_int_equal(farspan_team_size(team), size);
    assert_ok(farspan_allgather(team, &mine, seen, sizeof mine));
    for (int i = 0; i < size; i++) {
        assert_int_equal(seen[i], first + i * stride);
        assert_int_equal(farspan_team_translate(team, i, parent), seen[i]);
        assert_int_equal(farspan_team_translate(parent, seen[i], team), i);
        assert_int_equal(farspan_team_member(team, i), farspan_team_member(parent, seen[i]));
    }
    assert_int_equal(seen[farspan_team_rank(team)], mine);
    assert_int_equal(farspan_team_root(team), farspan_team_member(parent, first));
    assert_int_equal(farspan_team_is_root(team), mine == first);
    assert_int_equal(farspan_team_translate(team, size, parent), -1);
    assert_ok(farspan_team_destroy(team));
}

static void each_way_to_split_gives_its_members(farspan_team *team)
{
    int rank = farspan_team_rank(team), size = farspan_team_size(team), evens = (size + 1) / 2;
    farspan_team *child, *column;
    assert_ok(farspan_team_split(team, rank % 2 ? FARSPAN_NO_COLOR : 70, -rank, &child));
    if (rank % 2)
        assert_null(child);
    else
        assert_members(child, team, 2 * evens - 2, -2, evens);
    assert_ok(farspan_team_split_strided(team, size - 1, -2, evens, &child));
    if ((size - 1 - rank) % 2)
        assert_null(child);
    else
        assert_members(child, team, size - 1, -2, evens);
    assert_ok(farspan_team_split_2d(team, 4, &child, &column));
    int row_start = rank - rank % 4;
    assert_members(child, team, row_start, 1, size - row_start < 4 ? size - row_start : 4);
    assert_members(column, team, rank % 4, 4, (size - rank % 4 + 3) / 4);
    if (rank == 1 || rank == 2) { /* The others take no part. */
        int pair[] = {size > 2 ? 2 : 1, 1};
        assert_ok(farspan_team_create(team, pair, size > 2 ? 2 : 1, &child));
        assert_members(child, team, pair[0], -1, size > 2 ? 2 : 1);
    }
    assert_ok(farspan_barrier_living(team));
    assert_ok(farspan_team_shrink(team, &child));
    assert_members(child, team, 0, 1, size);
}

static void a_team_outlives_its_parent_and_its_memory_is_reused(farspan_team *team)
{
    farspan_team *parent, *child;
    assert_ok(farspan_team_split(team, 0, 0, &parent));
    for (int i = 0; i < 30; i++, parent = child) {
        assert_ok(farspan_team_split(parent, 0, 0, &child));
        assert_ok(farspan_team_destroy(parent));
    }
    assert_members(parent, team, 0, 1, farspan_team_size(team));
}

static void a_bad_split_fails_on_all(farspan_team *team)
{
    farspan_team *child = NULL;
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    assert_fails(farspan_team_split(team, rank == size - 1 ? -5 : 0, 0, &child), FARSPAN_ERR_ARG, "colour -5");
    assert_fails(farspan_team_split_strided(team, 0, 1, size + 1, &child), FARSPAN_ERR_RANK, "are not all in");
    assert_fails(farspan_team_split_strided(team, 0, 0, 2, &child), FARSPAN_ERR_ARG, "stride of 0");
    assert_fails(farspan_team_split_2d(team, 0, &child, &child), FARSPAN_ERR_ARG, "width 0");
    assert_fails(farspan_team_create(team, (int[]){rank, rank}, 2, &child), FARSPAN_ERR_ARG, "listed twice");
    if (size > 1)
        assert_fails(farspan_team_split_2d(team, rank + 1, &child, &child), FARSPAN_ERR_MISMATCH,
                     "width is 1 on rank 0 but 2");
    assert_null(child);
}

static void the_built_in_teams_are_the_librarys(void **state)
{
    (void)state;
    int rank = farspan_rank();
    assert_int_equal(farspan_team_root(farspan_team_self()), rank);
    assert_ok(farspan_allreduce(farspan_team_self(), &rank, &rank, 1, FARSPAN_I32, FARSPAN_SUM));
    assert_int_equal(rank, farspan_rank());
    for (int other = 0; other < farspan_size(); other++)
        assert_int_equal(farspan_team_translate(farspan_team_world(), other, farspan_team_node()) >= 0,
                         is_neighbour(other));
    assert_fails(farspan_team_destroy(farspan_team_node()), FARSPAN_ERR_ARG, "owns");
    farspan_team *lone;
    void *block;
    assert_fails(farspan_team_create_threads(0, &lone), FARSPAN_ERR_ARG, "0 threads");
    assert_ok(farspan_team_create_threads(1, &lone));
    assert_fails(farspan_team_alloc(lone, 0, 8, false, &block), FARSPAN_ERR_UNSUPPORTED, "threads");
    assert_ok(farspan_team_destroy(lone));
}

static void pass_on(farspan_team *team, char *block, size_t size, int seed)
{
    int rank = farspan_team_rank(team), members = farspan_team_size(team);
    char *data = filled(size, seed + rank);
    assert_ok(farspan_put(farspan_team_member(team, (rank + 1) % members), block, data, size));
    assert_ok(farspan_barrier(team));
    free(data);
}

/* Rows and columns allocate different sizes, so that the heaps differ and a common place has to be found. */
static void blocks_of_overlapping_teams_are_symmetric_and_apart(void **state)
{
    (void)state;
    farspan_team *teams[3] = {NULL, NULL, farspan_team_world()};
    assert_ok(farspan_team_split_2d(teams[2], 2, &teams[0], &teams[1]));
    char *blocks[12];
    size_t sizes[12];
    for (int i = 0; i < 12; i++) {
        farspan_team *team = teams[i % 3];
        sizes[i] = (size_t)(farspan_team_root(team) + 1) * (size_t)(1000 + i * 300);
        assert_ok(farspan_team_alloc(team, i == 7 ? 4096 : 0, sizes[i], true, (void **)&blocks[i]));
        assert_true(is_zero(blocks[i], sizes[i]) && (i != 7 || (uintptr_t)blocks[i] % 4096 == 0));
        assert_ok(farspan_barrier(team));
        pass_on(team, blocks[i], sizes[i], i);
        if (i == 4)
            assert_ok(farspan_team_free(teams[0], blocks[0]));
    }
    sizes[2] *= 9;
    assert_ok(farspan_heap_realloc(blocks[2], sizes[2], (void **)&blocks[2]));
    pass_on(teams[2], blocks[2], sizes[2], 2);
    for (int i = 1; i < 12; i++) {
        int size = farspan_team_size(teams[i % 3]);
        assert_true(is_filled(blocks[i], sizes[i], i + (farspan_team_rank(teams[i % 3]) + size - 1) % size));
        assert_ok(farspan_team_free(teams[i % 3], blocks[i]));
    }
}

static void threads_need_no_job(void **state)
{
    (void)state;
    assert_ok(farspan_finalize());
    on_threads(3, each_way_to_split_gives_its_members);
    assert_ok(farspan_init());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        team_test(each_way_to_split_gives_its_members),
        team_test(a_team_outlives_its_parent_and_its_memory_is_reused),
        team_test(a_bad_split_fails_on_all),
        cmocka_unit_test(the_built_in_teams_are_the_librarys),
        cmocka_unit_test(blocks_of_overlapping_teams_are_symmetric_and_apart),
        cmocka_unit_test(threads_need_no_job),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
