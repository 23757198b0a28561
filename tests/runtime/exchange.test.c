/* The collectives that move pieces. A piece's seed names its sender and its receiver. */
#include "job.h"

static const size_t lengths[] = {0, 3, 481, 140 * KIB + 1};

static void fixed_pieces_reach_their_places(farspan_team *team)
{
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    for (int i = 0; i < 4; i++) {
        size_t len = lengths[i];
        int root = (i + 1) % size;
        char *every = calloc((size_t)size + 1, len + 1), *other = calloc((size_t)size + 1, len + 1),
             *mine = filled(len, rank);
        assert_ok(farspan_gather(team, mine, rank == root ? every : NULL, len, root));
        for (int from = 0; rank == root && from < size; from++)
            assert_true(is_filled(every + from * len, len, from));
        memset(mine, 0, len);
        assert_ok(farspan_scatter(team, rank == root ? every : NULL, mine, len, root));
        assert_true(is_filled(mine, len, rank));
        fill(every + rank * len, len, rank + 50);
        assert_ok(farspan_allgather(team, every + rank * len, every, len));
        for (int peer = 0; peer < size; peer++) {
            assert_true(is_filled(every + peer * len, len, peer + 50));
            fill(every + peer * len, len, rank * 10 + peer);
        }
        assert_ok(farspan_alltoall(team, every, other, len));
        for (int from = 0; from < size; from++)
            assert_true(is_filled(other + from * len, len, from * 10 + rank));
        assert_true(is_zero(every + size * len, len + 1) && is_zero(other + size * len, len + 1));
        assert_ok(farspan_broadcast(team, mine, len, root));
        assert_true(is_filled(mine, len, root));
        free(every);
        free(other);
        free(mine);
    }
}

/* The pieces that `rank` exchanges with each member, end to end or in reverse order with gaps. */
struct layout {
    size_t lens[16], offsets[16];
    const size_t *given;
    char *base;
};

static void lay_out(struct layout *layout, int size, int shift, bool reversed)
{
    size_t at = 0;
    for (int i = 0; i < size; i++) {
        int peer = reversed ? size - 1 - i : i;
        layout->lens[peer] = lengths[(peer + shift) % 4];
        layout->offsets[peer] = at;
        at += layout->lens[peer] + reversed;
    }
    layout->given = reversed ? layout->offsets : NULL;
    layout->base = calloc(at + 1, 1);
}

static void varying_pieces_reach_their_places(farspan_team *team)
{
    int rank = farspan_team_rank(team), size = farspan_team_size(team);
    for (int shift = 0; shift < 2; shift++) {
        int root = shift ? size - 1 : 0;
        struct layout all, out, in;
        lay_out(&all, size, shift + 2, shift);
        size_t len = all.lens[rank];
        char *mine = filled(len, rank);
        assert_ok(farspan_gatherv(team, mine, len, all.base, rank == root ? all.lens : NULL, all.given, root));
        for (int from = 0; rank == root && from < size; from++)
            assert_true(is_filled(all.base + all.offsets[from], all.lens[from], from));
        memset(mine, 0, len);
        assert_ok(farspan_scatterv(team, all.base, all.lens, all.given, mine, len, root));
        assert_true(is_filled(mine, len, rank));
        fill(mine, len, rank + 50);
        assert_ok(farspan_allgatherv(team, mine, len, all.base, all.lens, all.given));
        lay_out(&out, size, rank + shift, shift);
        lay_out(&in, size, rank + shift, !shift);
        for (int peer = 0; peer < size; peer++) {
            assert_true(is_filled(all.base + all.offsets[peer], all.lens[peer], peer + 50));
            fill(out.base + out.offsets[peer], out.lens[peer], rank * 10 + peer);
        }
        assert_ok(farspan_alltoallv(team, out.base, out.lens, out.given, in.base, in.lens, in.given));
        for (int from = 0; from < size; from++)
            assert_true(is_filled(in.base + in.offsets[from], in.lens[from], from * 10 + rank));
        free(all.base);
        free(out.base);
        free(in.base);
        free(mine);
    }
}

static void lengths_that_differ_fail_on_all(farspan_team *team)
{
    int size = farspan_team_size(team);
    bool odd = farspan_team_rank(team) == size - 1;
    char send[64] = "", receive[64];
    size_t lens[16], more[16];
    for (int i = 0; i < size; i++)
        more[i] = (lens[i] = 2) + (odd && i == 0);
    assert_fails(farspan_gatherv(team, send, odd ? 1 : 2, receive, lens, NULL, 0), FARSPAN_ERR_MISMATCH,
                 "sends 1 bytes to rank 0, which expects 2");
    assert_fails(farspan_alltoallv(team, send, more, NULL, receive, lens, NULL), FARSPAN_ERR_MISMATCH, "sends 3 bytes");
    assert_fails(farspan_allgatherv(team, send, 2, receive, more, NULL), FARSPAN_ERR_MISMATCH, "farspan_allgatherv");
    assert_fails(farspan_scatterv(team, send, NULL, NULL, receive, 2, 0), FARSPAN_ERR_ARG,
                 "lengths on rank 0 are NULL");
    assert_fails(farspan_scatter(team, send, receive, 2, size), FARSPAN_ERR_RANK, "root");
    assert_fails(farspan_alltoall(team, send, odd ? NULL : receive, 2), FARSPAN_ERR_ARG, "NULL");
    if (size > 1)
        assert_fails(odd ? farspan_allgather(team, send, receive, 2) : farspan_gather(team, send, receive, 2, 0),
                     FARSPAN_ERR_MISMATCH, "rank 0 called farspan_gather while");
    assert_ok(farspan_barrier(team));
}

static void assert_overlap(farspan_status status)
{
    assert_fails(status, FARSPAN_ERR_ARG, "overlap on rank");
}

/* Only the last member is at fault. */
static void overlapping_buffers_fail_on_all(farspan_team *team)
{
    int size = farspan_team_size(team), last = size - 1;
    bool odd = farspan_team_rank(team) == last;
    char every[64], apart[64] = "", *same = odd ? every : apart, *askew = odd ? every + 1 : apart;
    size_t lens[16];
    for (int i = 0; i < size; i++)
        lens[i] = 2;
    fill(every, sizeof every, 1);
    assert_overlap(farspan_alltoall(team, same, every, 2));
    assert_overlap(farspan_alltoallv(team, same, lens, NULL, every, lens, NULL));
    assert_overlap(farspan_gather(team, askew, every, 2, last));
    assert_overlap(farspan_gatherv(team, askew, 2, every, lens, NULL, last));
    assert_overlap(farspan_scatter(team, every, askew, 2, last));
    assert_overlap(farspan_scatterv(team, every, lens, NULL, askew, 2, last));
    assert_overlap(farspan_allgather(team, askew, every, 2));
    assert_overlap(farspan_allgatherv(team, askew, 2, every, lens, NULL));
    assert_overlap(farspan_allreduce(team, askew, every, 2, FARSPAN_U8, FARSPAN_SUM));
    assert_overlap(farspan_scan(team, every, askew, 2, FARSPAN_U8, FARSPAN_SUM));
    farspan_request *request;
    assert_ok(farspan_allreduce_start(team, askew, every, 2, FARSPAN_U8, FARSPAN_SUM, &request));
    assert_int_equal(farspan_request_wait(&request, NULL), FARSPAN_ERR_ARG);
    assert_true(is_filled(every, sizeof every, 1));
}

static void pieces_may_share_a_buffer_if_they_do_not_overlap(farspan_team *team)
{
    int size = farspan_team_size(team), rank = farspan_team_rank(team);
    size_t lens[16], out[16], in[16];
    char both[32] = "";
    for (int i = 0; i < size; i++) {
        lens[i] = 1;
        in[i] = (out[i] = 2 * (size_t)i) + 1;
        both[out[i]] = (char)(rank + 1);
    }
    assert_ok(farspan_alltoallv(team, both, lens, out, both, lens, in));
    for (int i = 0; i < size; i++)
        assert_int_equal(both[in[i]], i + 1);
    assert_ok(farspan_allgatherv(team, both + out[rank], 1, both, lens, out));
    for (int i = 0; i < size; i++)
        assert_int_equal(both[out[i]], i + 1);
    assert_ok(farspan_gatherv(team, both, 1, both, lens, in, 0));
    for (int i = 0; rank == 0 && i < size; i++)
        assert_int_equal(both[in[i]], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        team_test(fixed_pieces_reach_their_places),
        team_test(varying_pieces_reach_their_places),
        team_test(lengths_that_differ_fail_on_all),
        team_test(overlapping_buffers_fail_on_all),
        team_test(pieces_may_share_a_buffer_if_they_do_not_overlap),
    };
    return cmocka_run_group_tests(tests, join_job, leave_job);
}
