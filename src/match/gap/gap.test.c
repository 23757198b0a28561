/* Gaps beside an exhaustive search of small random graphs. */
#include "farspan/executor.h"
#include "match/decode/samples.test.h"

#define MOST_DETECTORS 7
#define MOST_EDGES 11
#define OBSERVABLES 3
#define SHOTS (1U << MOST_DETECTORS)
#define UNREACHED INT64_MAX

struct small_graph {
    farspan_edge_list list;
    farspan_edge edges[MOST_EDGES];
    uint64_t observables[MOST_EDGES][OBSERVABLES];
    unsigned flips[MOST_EDGES];
};

static void add_edge(struct small_graph *small, uint64_t first, uint64_t second, unsigned flips, unsigned spacing)
{
    size_t count = small->list.count;
    for (size_t k = 0; k < count; k++)
        if (small->edges[k].first == first && small->edges[k].second == second)
            return;
    farspan_edge *edge = &small->edges[small->list.count++];
    *edge = (farspan_edge){first, second, (double)below(9) - 2, .observables = small->observables[count]};
    small->flips[count] = flips;
    for (unsigned k = 0; k < OBSERVABLES; k++)
        if (flips >> k & 1)
            small->observables[count][edge->observable_count++] = (uint64_t)k * spacing;
}

/* An inner edge flips what the labels of its ends differ in, so no cycle of them flips anything. */
static void make_small_graph(struct small_graph *small)
{
    unsigned detectors = 1 + below(MOST_DETECTORS), spacing = below(2) ? 1 : 50, labels[MOST_DETECTORS];
    *small = (struct small_graph){.list = {.detectors = detectors, .edges = small->edges}};
    for (unsigned k = 0; k < detectors; k++)
        labels[k] = below(1 << OBSERVABLES);
    for (unsigned k = below(MOST_EDGES + 1); k > 0; k--) {
        unsigned a = below(detectors), b = below(detectors);
        if (below(3) == 0)
            add_edge(small, a, FARSPAN_BOUNDARY, below(1 << OBSERVABLES), spacing);
        else
            add_edge(small, a < b ? a : b, a < b ? b : a, labels[a] ^ labels[b], spacing);
    }
}

static void search_gaps(const struct small_graph *small, int64_t gaps[SHOTS])
{
    int64_t lightest[SHOTS][1 << OBSERVABLES];
    for (unsigned k = 0; k < SHOTS << OBSERVABLES; k++)
        lightest[k % SHOTS][k / SHOTS] = UNREACHED;
    for (unsigned chosen = 0; chosen < 1U << small->list.count; chosen++) {
        unsigned shot = 0, prediction = 0;
        int64_t weight = 0;
        for (size_t k = 0; k < small->list.count; k++) {
            const farspan_edge *edge = &small->edges[k];
            if (!(chosen >> k & 1))
                continue;
            shot ^= 1U << edge->first ^ (edge->second == FARSPAN_BOUNDARY ? 0 : 1U << edge->second);
            prediction ^= small->flips[k];
            weight += 2 * (int64_t)edge->weight;
        }
        if (weight < lightest[shot][prediction])
            lightest[shot][prediction] = weight;
    }
    for (unsigned shot = 0; shot < SHOTS; shot++) {
        int64_t best = UNREACHED, second = UNREACHED;
        for (unsigned prediction = 0; prediction < 1 << OBSERVABLES; prediction++) {
            int64_t weight = lightest[shot][prediction];
            second = weight < best ? best : weight < second ? weight : second;
            best = weight < best ? weight : best;
        }
        gaps[shot] = best == UNREACHED     ? FARSPAN_GAP_UNMATCHED
                     : second == UNREACHED ? FARSPAN_GAP_INFINITE
                                           : second - best;
    }
}

/* Shot k is the one byte k. */
static farspan_status count_up(void *context, uint64_t offset, size_t len, uint8_t *bytes)
{
    (void)context;
    for (size_t k = 0; k < len; k++)
        bytes[k] = (uint8_t)(offset + k);
    return FARSPAN_OK;
}

static void gaps_equal_those_of_an_exhaustive_search(void **state)
{
    (void)state;
    farspan_executor *pool = NULL;
    ASSERT_OK(farspan_executor_create_pool(3, &pool));
    uint8_t events[SHOTS];
    ASSERT_OK(count_up(NULL, 0, SHOTS, events));
    for (unsigned seed = 0; seed < cases(600); seed++) {
        seed_with(seed);
        struct small_graph small;
        make_small_graph(&small);
        farspan_graph *graph = NULL;
        farspan_gap_finder *finder = NULL;
        ASSERT_OK(farspan_graph_from_edges(&small.list, &graph));
        ASSERT_OK(farspan_gap_finder_create(graph, &finder));
        farspan_graph_destroy(graph);
        int64_t gaps[SHOTS], wanted[SHOTS];
        farspan_batch batch = {(size_t)1 << small.list.detectors, 1, seed % 2 ? events : NULL, .read = count_up};
        ASSERT_OK(farspan_gap_finder_measure(finder, seed % 7 ? NULL : pool, &batch, gaps));
        search_gaps(&small, wanted);
        for (size_t shot = 0; shot < batch.shots; shot++)
            if (gaps[shot] != wanted[shot])
                fail_msg("seed %u, shot %zu: %lld, not %lld", seed, shot, (long long)gaps[shot],
                         (long long)wanted[shot]);
        farspan_gap_finder_destroy(finder);
    }
    farspan_executor_destroy(pool);
}

/* Rungs of two detectors join the two sides. A shot has one event, which can go to either end of its rung. */
static void every_edge_of_a_wide_side_reaches_the_hub(void **state)
{
    (void)state;
    static const uint64_t observable = 0;
    enum { MOST_RUNGS = 80 };
    farspan_edge edges[4 * MOST_RUNGS];
    for (uint64_t rungs = 1; rungs <= MOST_RUNGS; rungs++) {
        uint64_t left = 2 * (rungs - 1);
        farspan_edge *rung = edges + 2 * left;
        rung[0] = (farspan_edge){left, FARSPAN_BOUNDARY, .weight = 10};
        rung[1] = (farspan_edge){left, left + 1, .weight = 10};
        rung[2] = (farspan_edge){left + 1, FARSPAN_BOUNDARY, 7, .observable_count = 1, &observable};
        rung[3] = (farspan_edge){left, left > 0 ? left - 2 : 0, .weight = 100};
        farspan_graph *graph = NULL;
        farspan_gap_finder *finder = NULL;
        ASSERT_OK(farspan_graph_from_edges(&(farspan_edge_list){.count = 4 * rungs, edges}, &graph));
        ASSERT_OK(farspan_gap_finder_create(graph, &finder));
        uint8_t events[MOST_RUNGS][MOST_RUNGS / 4] = {{0}};
        int64_t gaps[MOST_RUNGS];
        for (uint64_t shot = 0; shot < rungs; shot++)
            events[shot][shot / 4] = (uint8_t)(1U << 2 * shot % 8);
        farspan_batch batch = {rungs, sizeof *events, .events = (const uint8_t *)events};
        ASSERT_OK(farspan_gap_finder_measure(finder, NULL, &batch, gaps));
        for (uint64_t shot = 0; shot < rungs; shot++)
            assert_int_equal(gaps[shot], 2 * (10 + 7 - 10));
        farspan_gap_finder_destroy(finder);
        farspan_graph_destroy(graph);
    }
}

static void expect_refusal(const char *text, bool correlations, farspan_status status, const char *reason)
{
    farspan_graph *graph = graph_of_text(text, (farspan_graph_options){.correlations = correlations});
    farspan_gap_finder *finder = NULL;
    assert_int_equal(farspan_gap_finder_create(graph, &finder), status);
    assert_null(finder);
    if (!strstr(farspan_last_error(), reason))
        fail_msg("'%s' is not in '%s'", reason, farspan_last_error());
    farspan_graph_destroy(graph);
}

static void a_model_with_no_gap_is_refused_with_the_reason(void **state)
{
    (void)state;
    expect_refusal("error(0.1) D0 D1\nerror(0.1) D1 D2 L2\nerror(0.1) D2 D0\nerror(0.1) D0", false,
                   FARSPAN_ERR_UNSUPPORTED, "flips L2 and avoids the boundary");
    expect_refusal("error(0.1) D0 D1\nerror(0.1) D1 D2 L70\nerror(0.1) D2 D0", false, FARSPAN_ERR_UNSUPPORTED,
                   "flips L70");
    expect_refusal("error(0.1) D0 D0 L0\nerror(0.1) D0", false, FARSPAN_ERR_UNSUPPORTED, "to itself");
    expect_refusal("error(0.1) D0 L0", true, FARSPAN_ERR_UNSUPPORTED, "correlated");
    expect_refusal("repeat 100000000 {\nerror(0.1) D0 D1\nshift_detectors 1\n}", false, FARSPAN_ERR_LIMIT, "limit");
}

static farspan_status fail_to_read(void *context, uint64_t offset, size_t len, uint8_t *bytes)
{
    (void)context, (void)offset, (void)len, (void)bytes;
    return farspan_fail(FARSPAN_ERR_IO, "the disk is gone");
}

static void a_bad_batch_is_refused(void **state)
{
    (void)state;
    farspan_graph *graph =
        graph_of_text("error(0.1) D0 L0\nerror(0.1) D0 D9\nerror(0.1) D9", (farspan_graph_options){0});
    farspan_gap_finder *finder = NULL;
    ASSERT_OK(farspan_gap_finder_create(graph, &finder));
    uint8_t events[2] = {0};
    int64_t gap;
    farspan_batch narrow = {1, 1, .events = events}, empty = {1, .stride = 2}, failing = {1, 2, .read = fail_to_read};
    assert_int_equal(farspan_gap_finder_measure(finder, NULL, &narrow, &gap), FARSPAN_ERR_ARG);
    assert_int_equal(farspan_gap_finder_measure(finder, NULL, &empty, &gap), FARSPAN_ERR_ARG);
    assert_int_equal(farspan_gap_finder_measure(finder, NULL, &failing, NULL), FARSPAN_ERR_ARG);
    assert_int_equal(farspan_gap_finder_measure(finder, NULL, &failing, &gap), FARSPAN_ERR_IO);
    farspan_gap_finder_destroy(finder);
    farspan_graph_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_equal_those_of_an_exhaustive_search),
        cmocka_unit_test(every_edge_of_a_wide_side_reaches_the_hub),
        cmocka_unit_test(a_model_with_no_gap_is_refused_with_the_reason),
        cmocka_unit_test(a_bad_batch_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
