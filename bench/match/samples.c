#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void check(farspan_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", farspan_last_error());
        exit(EXIT_FAILURE);
    }
}

static void *checked(void *memory)
{
    check(memory ? FARSPAN_OK : farspan_fail(FARSPAN_ERR_NOMEM, "out of memory"));
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count + 1, size));
}

struct input input_open(int argc, char **argv)
{
    if (argc != 4)
        check(farspan_fail(FARSPAN_ERR_ARG, "usage: %s MODEL SHOTS FORMAT", argv[0]));
    struct input input;
    farspan_model *model;
    check(farspan_model_read(argv[1], &model));
    check(farspan_graph_create(model, NULL, &input.graph));
    farspan_shot_layout layout = {.detectors = farspan_model_detectors(model)};
    farspan_model_destroy(model);
    check(farspan_shot_format_parse(argv[3], &layout.format));
    check(farspan_shot_reader_open(argv[2], &layout, &input.reader));
    input.shot_bytes = (layout.detectors + 7) / 8;
    input.shot = allocate(input.shot_bytes, 1);
    return input;
}

bool input_next(struct input *input)
{
    size_t count;
    check(farspan_shot_reader_read(input->reader, 1, input->shot, &count));
    return count > 0;
}

void input_close(struct input *input)
{
    free(input->shot);
    farspan_shot_reader_close(input->reader);
    farspan_graph_destroy(input->graph);
}

double microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

void samples_add(struct samples *samples, double value)
{
    if ((samples->count & (samples->count + 1)) == 0) /* The capacity is one less than a power of two. */
        samples->values = checked(realloc(samples->values, (2 * samples->count + 1) * sizeof value));
    samples->values[samples->count++] = value;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_percentile(struct samples *samples, size_t percent)
{
    if (samples->count == 0)
        check(farspan_fail(FARSPAN_ERR_ARG, "there are no shots"));
    qsort(samples->values, samples->count, sizeof *samples->values, compare_doubles);
    return samples->values[(samples->count * percent + 99) / 100 - 1];
}
