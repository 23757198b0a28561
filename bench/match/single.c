/* The time that all ranks take for one shot, with no other shot to work on. */
#include "samples.h"

#include <farspan.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    check(farspan_init());
    struct input input = input_open(argc, argv);
    farspan_decoder *decoder;
    check(farspan_decoder_create(input.graph, &(farspan_decoder_options){.across_ranks = true}, &decoder));
    farspan_batch batch = {.shots = 1, .stride = input.shot_bytes, .events = input.shot};
    batch.predictions = allocate(farspan_graph_describe(input.graph)->observables / 8, 1);

    struct samples times = {0};
    while (input_next(&input)) {
        check(farspan_barrier(farspan_team_world()));
        double start = microseconds();
        check(farspan_decoder_decode(decoder, &batch));
        samples_add(&times, microseconds() - start);
    }
    if (farspan_rank() == 0)
        printf("median %.4g us\n", samples_percentile(&times, 50));

    free(times.values);
    free(batch.predictions);
    farspan_decoder_destroy(decoder);
    input_close(&input);
    check(farspan_finalize());
    return 0;
}
