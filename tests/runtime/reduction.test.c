#include "job.h"

#include <complex.h>

static int64_t term(int rank, size_t i)
{
    return (int64_t)(i * 7 + (size_t)rank * 1000003) % 100003 - 50000;
}

static int64_t *terms(int rank, size_t count)
{
    int64_t *values = malloc((count + 1) * sizeof *values);
    for (size_t i = 0; i <= count; i++)
        values[i] = term(rank, i);
    return values;
}

/* `values` came from terms(), and now holds the sum over the first `ranks` members. */
static void assert_sums(int64_t *values, int rank, size_t count, int ranks)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t sum = 0;
        for (int other = 0; other < ranks; other++)
            sum += term(other, i);
        wrong += values[i] != sum;
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(values[count], term(rank, count));
    free(values);
}

static void sums_and_scans_of_any_length_match_a_serial_loop(farspan_team *team)
{
    static const size_t counts[] = {0, 1, 4, 60, 61, 1000, 16384, 40001};
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    for (int i = 0; i < 8; i++) {
        size_t count = counts[i];
        int root = i % size;
        int64_t *send = terms(rank, count), *result = terms(rank, count);
        assert_ok(farspan_allreduce(team, i % 2 ? send : result, result, count, FARSPAN_I64, FARSPAN_SUM));
        assert_sums(result, rank, count, size);
        result = rank == root ? terms(rank, count) : NULL;
        assert_ok(farspan_reduce(team, result && i % 2 ? result : send, result, count, FARSPAN_I64, FARSPAN_SUM, root));
        if (result)
            assert_sums(result, rank, count, size);
        result = terms(rank, count);
        assert_ok(farspan_scan(team, i % 2 ? send : result, result, count, FARSPAN_I64, FARSPAN_SUM));
        assert_sums(result, rank, count, rank + 1);
        result = terms(rank, count);
        assert_ok(farspan_exclusive_scan(team, i % 2 ? result : send, result, count, FARSPAN_I64, FARSPAN_SUM));
        assert_sums(result, rank, count, rank > 0 ? rank : 1);
        free(send);
    }
}

/* An element is `*words` words: a run of ranks from its first to its second, or -1 if it was ever joined out of order.
 */
static void join_runs(void *words, void *values, const void *next, size_t count)
{
    for (size_t i = 0, step = *(size_t *)words; i < count; i++) {
        int *run = (int *)values + i * step;
        const int *later = (const int *)next + i * step;
        run[0] = run[1] + 1 == later[0] ? run[0] : -1;
        run[1] = later[1];
    }
}

static void a_users_operator_is_applied_in_the_order_of_ranks(farspan_team *team)
{
    static const size_t shapes[][2] = {{2, 1}, {3, 5000}, {3, 12001}, {40000, 2}}; /* Words an element, and elements. */
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    for (int shape = 0; shape < 4; shape++)
        for (int form = 0; form < 5; form++) {
            size_t words = shapes[shape][0], count = shapes[shape][1];
            farspan_operator op = {words * sizeof(int), join_runs, &words};
            int *runs = malloc(count * op.size), last = form == 2 ? rank : form == 3 ? rank - 1 : size - 1;
            for (size_t i = 0; i < count * words; i++)
                runs[i] = rank;
            farspan_request *request = NULL;
            assert_ok(form == 0   ? farspan_allreduce_with(team, runs, runs, count, &op)
                      : form == 1 ? farspan_reduce_with(team, runs, runs, count, &op, size - 1)
                      : form == 2 ? farspan_scan_with(team, runs, runs, count, &op)
                      : form == 3 ? farspan_exclusive_scan_with(team, runs, runs, count, &op)
                                  : farspan_allreduce_with_start(team, runs, runs, count, &op, &request));
            assert_ok(farspan_request_wait(&request, NULL));
            size_t wrong = 0;
            for (size_t i = 0; last >= 0 && (form != 1 || rank == last) && i < count; i++)
                wrong += runs[i * words] != 0 || runs[i * words + 1] != last;
            assert_int_equal(wrong, 0);
            free(runs);
        }
}

static void other_types_and_operations_reach_their_kernels(farspan_team *team)
{
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    double complex turn = I, expected = 1;
    for (int i = 0; i < size; i++)
        expected *= I;
    assert_ok(farspan_allreduce(team, &turn, &turn, 1, FARSPAN_COMPLEX_F64, FARSPAN_PRODUCT));
    assert_true(turn == expected);
    farspan_located_f64 best = {rank > 0 ? 2.5 : 1, rank};
    assert_ok(farspan_allreduce(team, &best, &best, 1, FARSPAN_LOCATED_F64, FARSPAN_MAX));
    assert_int_equal(best.index, size > 1);
    int16_t last = (int16_t)rank;
    assert_ok(farspan_allreduce(team, &last, &last, 1, FARSPAN_I16, FARSPAN_REPLACE));
    assert_int_equal(last, size - 1);
}

static void a_real_sum_has_the_same_bits_on_every_member_and_in_every_run(farspan_team *team)
{
    for (size_t count = 7; count < 50000; count *= 70) {
        double *send = malloc(3 * count * sizeof *send), *first = send + count, *again = first + count;
        for (size_t i = 0; i < count; i++)
            send[i] = 1 / (double)(term(farspan_team_rank(team), i) | 1);
        assert_ok(farspan_allreduce(team, send, first, count, FARSPAN_F64, FARSPAN_SUM));
        assert_ok(farspan_allreduce(team, send, again, count, FARSPAN_F64, FARSPAN_SUM));
        assert_ok(farspan_broadcast(team, again, count * sizeof *again, 0));
        assert_memory_equal(first, again, count * sizeof *again);
        free(send);
    }
}

static void non_blocking_ones_overlap_each_other_and_blocking_ones(farspan_team *team)
{
    enum { COUNT = 6 };
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    farspan_request *requests[COUNT + 1];
    int64_t *sums[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        sums[i] = terms(rank, i * i * 500);
        assert_ok(farspan_allreduce_start(team, sums[i], sums[i], i * i * 500, FARSPAN_I64, FARSPAN_SUM,
                                          &requests[COUNT - i]));
        assert_ok(farspan_barrier(team));
    }
    bool finished = false; /* Member 0 starts last, so the others cannot have finished before. */
    if (rank > 0) {
        assert_ok(farspan_barrier_start(team, &requests[0]));
        assert_ok(farspan_request_test(&requests[0], &finished, NULL));
    }
    assert_false(finished);
    for (int other = 1; rank == 0 && other < size; other++)
        assert_ok(farspan_receive(team, other, 0, NULL, 0, NULL));
    assert_ok(rank == 0 ? farspan_barrier_start(team, &requests[0]) : farspan_send(team, 0, 0, NULL, 0));
    assert_ok(farspan_request_wait_all(requests, COUNT + 1, NULL));
    for (size_t i = 0; i < COUNT; i++)
        assert_sums(sums[i], rank, i * i * 500, size);
}

static void bad_and_mismatched_reductions_fail_on_all_and_change_nothing(farspan_team *team)
{
    bool odd = farspan_team_rank(team) == farspan_team_size(team) - 1;
    double values[200] = {5}, result[200] = {7};
    farspan_request *request;
    assert_fails(farspan_allreduce(team, values, result, 1, FARSPAN_F64, odd ? FARSPAN_XOR : FARSPAN_SUM),
                 FARSPAN_ERR_ARG, "FARSPAN_XOR does not apply to FARSPAN_F64");
    assert_fails(farspan_scan(team, values, odd ? NULL : result, 200, FARSPAN_F64, FARSPAN_SUM), FARSPAN_ERR_ARG,
                 "NULL");
    assert_fails(farspan_allreduce(team, values, result, SIZE_MAX / 4, FARSPAN_F64, FARSPAN_SUM), FARSPAN_ERR_ARG,
                 "overflow");
    assert_fails(farspan_allreduce_with(team, values, result, 1, NULL), FARSPAN_ERR_ARG, "needs a function");
    assert_ok(farspan_allreduce_start(team, odd ? NULL : values, result, 1, FARSPAN_F64, FARSPAN_SUM, &request));
    assert_fails(farspan_request_wait(&request, NULL), FARSPAN_ERR_ARG, "on rank");
    if (farspan_team_size(team) > 1) {
        assert_fails(farspan_allreduce(team, values, result, odd ? 200 : 1, FARSPAN_F64, FARSPAN_SUM),
                     FARSPAN_ERR_MISMATCH, "the count is 1 on rank 0 but 200 on rank");
        assert_fails(farspan_allreduce(team, values, result, 200, FARSPAN_F64, odd ? FARSPAN_MAX : FARSPAN_SUM),
                     FARSPAN_ERR_MISMATCH, "FARSPAN_SUM of FARSPAN_F64 on rank 0 but FARSPAN_MAX of FARSPAN_F64");
        assert_ok(odd ? farspan_barrier_start(team, &request)
                      : farspan_allreduce_start(team, values, result, 200, FARSPAN_F64, FARSPAN_SUM, &request));
        assert_fails(farspan_request_wait(&request, NULL), FARSPAN_ERR_MISMATCH, "called farspan_barrier_start");
    }
    assert_true(result[0] == 7);
    assert_ok(farspan_allreduce(team, values, result, 1, FARSPAN_F64, FARSPAN_SUM));
    assert_true(result[0] == 5 * farspan_team_size(team));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        team_test(sums_and_scans_of_any_length_match_a_serial_loop),
        team_test(a_users_operator_is_applied_in_the_order_of_ranks),
        team_test(other_types_and_operations_reach_their_kernels),
        team_test(a_real_sum_has_the_same_bits_on_every_member_and_in_every_run),
        team_test(non_blocking_ones_overlap_each_other_and_blocking_ones),
        team_test(bad_and_mismatched_reductions_fail_on_all_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
