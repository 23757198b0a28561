/* A histogram whose bins are spread over the PEs, in standard OpenSHMEM.
 *
 *     farspan cc histogram.c -o histogram && farspan run -n 4 ./histogram
 */
#include <shmem.h>

#include <stdio.h>

enum { LIMIT = 10000, BINS = 512 };

static long fullest_here, fullest; /* Static variables are symmetric. */

static int collatz_steps(long number)
{
    int steps = 0;
    for (; number > 1; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();

    /* Bin b is element b / pes on PE b % pes. */
    long *bins = shmem_calloc(BINS / pes + 1, sizeof *bins);
    if (!bins)
        shmem_global_exit(1);
    for (long number = 1 + me; number < LIMIT; number += pes) {
        int bin = collatz_steps(number);
        shmem_atomic_inc(&bins[bin / pes], bin % pes);
    }
    shmem_barrier_all();

    /* A count and its bin travel as one number, so that one reduction finds both. */
    for (int bin = me; bin < BINS; bin += pes)
        if (bins[bin / pes] * BINS + bin > fullest_here)
            fullest_here = bins[bin / pes] * BINS + bin;
    shmem_max_reduce(SHMEM_TEAM_WORLD, &fullest, &fullest_here, 1);
    if (me == 0)
        printf("the commonest Collatz length below %d is %ld steps, for %ld numbers\n", LIMIT, fullest % BINS,
               fullest / BINS);

    shmem_free(bins);
    shmem_finalize();
    return 0;
}
