/* Decodes a run round by round, and ends it at a length that the model does not state. */
#include <farspan/match.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A repetition code with two detectors a round. */
static const char text[] = "repeat 10 {\n"
                           "    detector(0, 0) D0\n"
                           "    detector(1, 0) D1\n"
                           "    error(0.01) D0 L0\n"
                           "    error(0.01) D0 D1\n"
                           "    error(0.01) D1\n"
                           "    error(0.02) D0 D2\n"
                           "    error(0.02) D1 D3\n"
                           "    shift_detectors(0, 1) 2\n"
                           "}\n"
                           "detector(0, 0) D0\n"
                           "detector(1, 0) D1\n";

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "%s\n", farspan_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Stands for the hardware: a data error in round 100, and a measurement error between rounds 5000 and 5001. */
static uint8_t measure(int round)
{
    return round == 100 ? 0x1 : round == 5000 || round == 5001 ? 0x2 : 0;
}

int main(void)
{
    farspan_model *model;
    farspan_graph *graph;
    farspan_stream *stream;
    check(farspan_model_parse(text, strlen(text), "the example's model", &model));
    check(farspan_graph_create(model, &(farspan_graph_options){.open_ended = true}, &graph));
    farspan_model_destroy(model);
    check(farspan_stream_create(graph, &(farspan_stream_options){.weight = true}, &stream));

    for (int round = 0; round < 100000; round++) {
        uint8_t bits = measure(round);
        check(farspan_stream_push(stream, &bits, 2));
    }
    farspan_stream_result result;
    check(farspan_stream_finish(stream, &result));
    printf("L0 = %d, weight %.3f\n", result.prediction[0], (double)result.weight / result.scale);

    farspan_stream_destroy(stream);
    farspan_graph_destroy(graph);
    return 0;
}
