#include <stdio.h>
#include <stdlib.h>

#include "match/graph/testing/sample.h"

enum { WIDTH = 6, ROUNDS = 40, NODES = WIDTH * ROUNDS };

static int id_of(int node, bool shuffled)
{
    return shuffled ? node * 77 % NODES : node;
}

/* A grid of WIDTH by ROUNDS. Each letter of `axes` is a coordinate: x, t, 0, or a ? that follows no pattern. */
static char *grid(const char *axes, bool shuffled)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (int node = 0; node < NODES; node++) {
        fputs("detector", out);
        for (const char *axis = axes; *axis; axis++) {
            int value = *axis == 'x'   ? node % WIDTH
                        : *axis == 't' ? node / WIDTH
                        : *axis == '?' ? node * node * 31 % 17
                                       : 0;
            fprintf(out, "%c%d%s", axis == axes ? '(' : ',', value, axis[1] ? "" : ")");
        }
        fprintf(out, " D%d\n", id_of(node, shuffled));
        if (node % WIDTH > 0)
            fprintf(out, "error(0.1) D%d D%d\n", id_of(node - 1, shuffled), id_of(node, shuffled));
        if (node >= WIDTH)
            fprintf(out, "error(0.1) D%d D%d\n", id_of(node - WIDTH, shuffled), id_of(node, shuffled));
    }
    fclose(out);
    return text;
}

static farspan_graph *grid_graph(const char *axes, bool shuffled, const farspan_graph_options *options)
{
    char *text = grid(axes, shuffled);
    farspan_graph *graph = graph_of(text, options);
    free(text);
    return graph;
}

static void time_is_found_wherever_it_stands(void **state)
{
    (void)state;
    static const struct {
        const char *axes;
        bool shuffled;
        int axis;
    } cases[] = {{"x0t", false, 2}, {"x0t?", false, 2}, {"tx", false, 0}, {"xt0", false, 1},
                 {"x0t", true, 2},  {"x0tx", true, 2},  {"xt?", true, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        farspan_graph *graph = grid_graph(cases[i].axes, cases[i].shuffled, NULL);
        assert_int_equal(graph->info.axis, cases[i].axis);
        assert_int_equal(graph->info.rounds, ROUNDS);
        assert_int_equal(graph->position_of != NULL, cases[i].shuffled);
        for (int node = 0; node < NODES; node++)
            assert_int_equal(farspan_graph_round_of(graph, id_of(node, cases[i].shuffled)), node / WIDTH);
        assert_int_equal(farspan_graph_round_of(graph, NODES), UINT64_MAX);
        farspan_graph_destroy(graph);
    }
}

static void without_a_usable_coordinate_the_structure_gives_rounds(void **state)
{
    (void)state;
    const char *axes[] = {"", "00", "?"};
    for (size_t i = 0; i < 6; i++) {
        bool shuffled = i % 2;
        farspan_graph *graph = grid_graph(axes[i / 2], shuffled, NULL);
        assert_int_equal(graph->info.axis, -1);
        assert_int_equal(graph->position_of != NULL, shuffled);
        assert_in_range(graph->info.rounds, ROUNDS, ROUNDS + WIDTH);
        assert_in_range(graph->reach, 1, 2 * WIDTH);
        farspan_graph_destroy(graph);
    }
}

static void a_given_axis_gives_the_rounds(void **state)
{
    (void)state;
    farspan_graph *graph = grid_graph("xt", false, &(farspan_graph_options){.use_axis = true, .axis = 0});
    assert_int_equal(graph->info.axis, 0);
    assert_int_equal(graph->info.rounds, WIDTH);
    for (int node = 0; node < NODES; node++)
        assert_int_equal(farspan_graph_round_of(graph, node), node % WIDTH);
    farspan_graph_destroy(graph);
    graph = grid_graph("xt", false, &(farspan_graph_options){.use_axis = true, .axis = 1});
    assert_null(graph->position_of);
    farspan_graph_destroy(graph);
}

static void an_axis_that_cannot_be_used_is_refused(void **state)
{
    (void)state;
    const char *endless = "repeat 1000000000 {\ndetector(1) D0\ndetector(0) D1\nshift_detectors 2\n}";
    farspan_graph_options options = {.use_axis = true, .axis = 2};
    assert_refused("detector(1, 2) D0", &options, FARSPAN_ERR_ARG, "no axis 2: the detectors have axes 0 to 1");
    assert_refused("error(0.1) D0", &options, FARSPAN_ERR_ARG, "no coordinates");
    options.axis = 0;
    assert_refused(endless, &options, FARSPAN_ERR_LIMIT, "cutting along axis 0 unrolls the model");
    options.open_ended = true;
    assert_refused(endless, &options, FARSPAN_ERR_ARG, "open-ended graph cannot be cut along axis 0");
}

static void folded_rounds_may_be_uneven_and_fractional(void **state)
{
    (void)state;
    farspan_graph *graph = graph_of("repeat 1000000 {\ndetector(0) D0\ndetector(0.1) D1\ndetector(0.1) D2\n"
                                    "detector(0.3) D3\nerror(0.1) D0 D4\nshift_detectors(0.3) 4\n}",
                                    NULL);
    assert_int_equal(graph->info.rounds, 2000001); /* D3 is in the round of the next D0. */
    for (uint32_t period = 0; period < 1000000; period += 997) {
        assert_int_equal(fsp_graph_round_start(graph, 2 * period + 1), 4 * period + 1);
        assert_int_equal(fsp_graph_round_start(graph, 2 * period + 2), 4 * period + 3);
    }
    farspan_graph_destroy(graph);
}

static void one_edge_from_the_last_round_to_the_first_does_not_widen_rounds(void **state)
{
    (void)state;
    farspan_graph *graph = graph_of("error(0.1) D0 D4999999\nrepeat 1000000 {\nerror(0.1) D0 D5\nerror(0.1) D1 D2\n"
                                    "error(0.1) D3 D4\nshift_detectors 5\n}",
                                    NULL);
    assert_int_equal(graph->info.rounds, 1000001);
    farspan_graph_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_is_found_wherever_it_stands),
        cmocka_unit_test(without_a_usable_coordinate_the_structure_gives_rounds),
        cmocka_unit_test(a_given_axis_gives_the_rounds),
        cmocka_unit_test(an_axis_that_cannot_be_used_is_refused),
        cmocka_unit_test(folded_rounds_may_be_uneven_and_fractional),
        cmocka_unit_test(one_edge_from_the_last_round_to_the_first_does_not_widen_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
