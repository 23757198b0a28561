#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 7 };
#define BATCH_SECONDS 0.015

void give_up(const char *reason)
{
    fprintf(stderr, "benchmark failed: %s\n", reason);
    farspan_abort(1);
}

static double started, stopped;

void start_clock(void)
{
    check(farspan_barrier(farspan_team_world()));
    started = farspan_time();
    stopped = 0;
}

void stop_clock(void)
{
    stopped = stopped ? stopped : farspan_time();
    check(farspan_barrier(farspan_team_world()));
}

/* Rank 0's time, on every rank. */
static double time_batch(const struct benchmark *benchmark, uint64_t repeats)
{
    start_clock();
    benchmark->run(repeats, benchmark->size);
    stop_clock();
    double seconds = stopped - started;
    check(farspan_broadcast(farspan_team_world(), &seconds, sizeof seconds, 0));
    return seconds;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void measure(const struct benchmark *benchmark, const char *filter)
{
    if (!strstr(benchmark->name, filter))
        return;
    uint64_t repeats = 1;
    double seconds, times[BATCHES];
    time_batch(benchmark, 1); /* Takes the page faults. */
    while ((seconds = time_batch(benchmark, repeats)) < BATCH_SECONDS / 8)
        repeats *= 4;
    repeats = (uint64_t)((double)repeats * BATCH_SECONDS / seconds) + 1;
    for (int batch = 0; batch < BATCHES; batch++)
        times[batch] = time_batch(benchmark, repeats) / (double)repeats;
    qsort(times, BATCHES, sizeof *times, by_value);
    double median = times[BATCHES / 2];
    if (farspan_rank() != 0)
        return;
    if (benchmark->bandwidth)
        printf("%s %.2f GB/s\n", benchmark->name, (double)benchmark->size / median / 1e9);
    else
        printf("%s %.1f ns\n", benchmark->name, median * 1e9);
    fflush(stdout);
}
