/* Detector D0 leads to the boundary only by an error that flips L1 and L2: 6, as bits. */
#include <farspan.h>
#include <farspan/match.h>

#include <stdio.h>

int main(void)
{
    static const char text[] = "error(0.1) D0 L1 L2\n";
    const uint8_t events = 1;
    uint8_t prediction = 0;
    farspan_batch batch = {.shots = 1, .stride = 1, .events = &events, .predictions = &prediction};
    farspan_model *model;
    farspan_graph *graph;
    farspan_decoder *decoder;
    if (farspan_init() || farspan_model_parse(text, sizeof text - 1, "model", &model) ||
        farspan_graph_create(model, NULL, &graph) ||
        farspan_decoder_create(graph, &(farspan_decoder_options){.across_ranks = true}, &decoder) ||
        farspan_decoder_decode(decoder, &batch))
        return 1;
    if (farspan_rank() == 0)
        printf("%d\n", prediction);
    farspan_decoder_destroy(decoder);
    farspan_graph_destroy(graph);
    farspan_model_destroy(model);
    return farspan_finalize() != FARSPAN_OK;
}
