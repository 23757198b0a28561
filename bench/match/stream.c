/* The delay from a shot's last round to its answer, when rounds are pushed one by one as fast as they are taken. */
#include "samples.h"

#include <stdio.h>
#include <stdlib.h>

/* Round k is the detectors from starts[k] up to starts[k + 1]. */
static uint64_t *find_rounds(const farspan_graph *graph)
{
    const farspan_graph_info *info = farspan_graph_describe(graph);
    uint64_t *starts = allocate(info->rounds + 1, sizeof *starts);
    for (uint64_t round = 1; round <= info->rounds; round++) {
        uint64_t low = starts[round - 1], high = info->detectors;
        while (low < high) {
            uint64_t middle = low + (high - low) / 2;
            if (farspan_graph_round_of(graph, middle) < round)
                low = middle + 1;
            else
                high = middle;
        }
        starts[round] = low;
    }
    return starts;
}

/* Pushes detectors [first, end) of the shot. Only a round that does not start on a byte has to be copied. */
static void push(farspan_stream *stream, const uint8_t *shot, uint64_t first, uint64_t end, uint8_t *scratch)
{
    const uint8_t *bits = shot + first / 8;
    unsigned shift = first % 8;
    for (size_t byte = 0; shift > 0 && 8 * byte < end - first; byte++)
        scratch[byte] = (uint8_t)((bits[byte] | bits[byte + 1] << 8) >> shift);
    check(farspan_stream_push(stream, shift > 0 ? scratch : bits, end - first));
}

int main(int argc, char **argv)
{
    struct input input = input_open(argc, argv);
    uint64_t rounds = farspan_graph_describe(input.graph)->rounds, *starts = find_rounds(input.graph);
    uint8_t *scratch = allocate(input.shot_bytes, 1);
    farspan_stream *stream;
    check(farspan_stream_create(input.graph, NULL, &stream));

    struct samples delays = {0}, round_times = {0};
    while (rounds > 0 && input_next(&input)) {
        double start = microseconds();
        for (uint64_t round = 0; round + 1 < rounds; round++)
            push(stream, input.shot, starts[round], starts[round + 1], scratch);
        double last_round = microseconds();
        push(stream, input.shot, starts[rounds - 1], starts[rounds], scratch);
        farspan_stream_result result;
        check(farspan_stream_finish(stream, &result));
        double answer = microseconds();
        samples_add(&delays, answer - last_round);
        samples_add(&round_times, (answer - start) / (double)rounds);
    }
    double round_time = samples_percentile(&round_times, 50), median = samples_percentile(&delays, 50);
    double p99 = samples_percentile(&delays, 99);
    printf("samples %zu shots\nround %.4g us\n", delays.count, round_time);
    printf("delay_median %.4g us\ndelay_median_in_rounds %.4g rounds\n", median, median / round_time);
    printf("delay_p99 %.4g us\ndelay_p99_in_rounds %.4g rounds\n", p99, p99 / round_time);

    free(round_times.values);
    free(delays.values);
    farspan_stream_destroy(stream);
    free(scratch);
    free(starts);
    input_close(&input);
    return 0;
}
