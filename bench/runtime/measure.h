/* The benchmarks' method: the median of 7 batches of about 15 ms, printed as "name value unit". */
#ifndef FSP_BENCH_MEASURE_H
#define FSP_BENCH_MEASURE_H

#include <farspan.h>

struct benchmark {
    const char *name;
    void (*run)(uint64_t repeats, size_t size); /* Collective. It checks what it has done with require(). */
    size_t size;
    bool bandwidth; /* Report `size` bytes a repeat as GB/s, and not the time of one. */
};

/* Collective. Runs `benchmark` if its name holds `filter`. */
void measure(const struct benchmark *benchmark, const char *filter);

/* Collective. A benchmark may call them to leave out its preparation and its checks. */
void start_clock(void);
void stop_clock(void);

_Noreturn void give_up(const char *reason);

static inline void require(bool holds, const char *what)
{
    if (!holds)
        give_up(what);
}

static inline void check(farspan_status status)
{
    if (status != FARSPAN_OK)
        give_up(farspan_last_error());
}

#endif
