/* Decodes three shots on all the ranks of the job: farspan run -n 2 build/examples/match-batch */
#include <farspan.h>
#include <farspan/match.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char text[] = "error(0.1) D0 L0\n"
                           "error(0.1) D0 D1\n"
                           "error(0.1) D1 D2\n"
                           "error(0.1) D2\n";

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "%s\n", farspan_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    check(farspan_init());
    farspan_model *model;
    farspan_graph *graph;
    farspan_decoder *decoder;
    check(farspan_model_parse(text, strlen(text), "the example's model", &model));
    check(farspan_graph_create(model, NULL, &graph));
    farspan_model_destroy(model);
    check(farspan_decoder_create(graph, &(farspan_decoder_options){.across_ranks = true}, &decoder));

    const uint8_t events[3] = {0x1, 0x4, 0x3}; /* A byte a shot: D0; D2; D0 and D1. */
    uint8_t predictions[3];
    int64_t weights[3];
    farspan_batch batch = {.shots = 3, .stride = 1, .events = events, .predictions = predictions, .weights = weights};
    check(farspan_decoder_decode(decoder, &batch));
    for (int shot = 0; shot < 3 && farspan_rank() == 0; shot++)
        printf("L0 = %d, weight %.3f\n", predictions[shot],
               (double)weights[shot] / farspan_graph_describe(graph)->scale);

    farspan_decoder_destroy(decoder);
    farspan_graph_destroy(graph);
    check(farspan_finalize());
    return 0;
}
