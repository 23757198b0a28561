/* An atomic counter on rank 0 deals out jobs to whichever rank is free.
 *
 *     farspan run -n 4 ./counter
 */
#include <farspan.h>

#include <stdio.h>

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "counter: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

enum { JOBS = 1000 };

int main(void)
{
    check(farspan_init());
    uint64_t *next_job, job;
    check(farspan_heap_alloc_zeroed(1, sizeof *next_job, (void **)&next_job));

    int32_t done[JOBS] = {0};
    for (;;) {
        check(farspan_atomic_add_u64(0, next_job, 1, &job));
        if (job >= JOBS)
            break;
        done[job]++;
    }

    check(farspan_reduce(farspan_team_world(), done, done, JOBS, FARSPAN_I32, FARSPAN_SUM, 0));
    if (farspan_rank() == 0) {
        int once = 0;
        for (int i = 0; i < JOBS; i++)
            once += done[i] == 1;
        printf("%d jobs were each done once\n", once);
    }
    check(farspan_finalize());
    return 0;
}
