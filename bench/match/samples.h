/* What the decoder's latency benchmarks share: their input, a clock and percentiles. Any failure ends the program. */
#ifndef FSP_BENCH_MATCH_SAMPLES_H
#define FSP_BENCH_MATCH_SAMPLES_H

#include <farspan/match.h>

void check(farspan_status status);
void *allocate(size_t count, size_t size);

/* From the arguments MODEL SHOTS FORMAT. */
struct input {
    farspan_graph *graph;
    farspan_shot_reader *reader;
    uint8_t *shot;
    size_t shot_bytes;
};

struct input input_open(int argc, char **argv);

/* Reads the next shot into `input->shot`, if there is one. */
bool input_next(struct input *input);

void input_close(struct input *input);

struct samples {
    double *values;
    size_t count;
};

double microseconds(void);
void samples_add(struct samples *samples, double value);

/* The least sample that `percent` of them do not exceed. */
double samples_percentile(struct samples *samples, size_t percent);

#endif
