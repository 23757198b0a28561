/* Integrates 4 / (1 + x^2) from 0 to 1. Each rank's thread pool computes its part of a vector of samples, and a
 * reduction adds them up over threads and ranks.
 *
 *     farspan cc pi.c -o pi && farspan run -n 2 ./pi
 */
#include <farspan.h>

#include <stdio.h>

enum { SAMPLES = 1000000 };

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "pi: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

static farspan_status sample(void *context, const farspan_run *run)
{
    (void)context;
    double *heights = run->data;
    for (size_t i = 0; i < run->count; i++) {
        double x = ((double)(run->flat + i * run->step) + 0.5) / SAMPLES;
        heights[i] = 4 / (1 + x * x);
    }
    return FARSPAN_OK;
}

int main(void)
{
    farspan_executor *pool;
    farspan_array *heights;
    const farspan_array_spec spec = {.type = FARSPAN_F64, .ndims = 1, .shape = {SAMPLES}};
    double sum;
    check(farspan_init());
    check(farspan_executor_create_pool(0, &pool));
    check(farspan_array_create(farspan_team_world(), &spec, &heights));

    check(farspan_array_for_each(pool, heights, sample, NULL));
    check(farspan_array_reduce(pool, heights, FARSPAN_SUM, &sum));
    if (farspan_rank() == 0)
        printf("pi is about %.10f\n", sum / SAMPLES);

    check(farspan_array_destroy(heights));
    farspan_executor_destroy(pool);
    check(farspan_finalize());
    return 0;
}
