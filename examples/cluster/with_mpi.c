/* An MPI program that takes Farspan in for one job: dealing out work from a counter, which nobody has to serve.
 *
 *     FARSPAN_CC=mpicc farspan cc with_mpi.c -o with_mpi && mpirun -n 4 ./with_mpi
 */
#include <farspan.h>
#include <farspan/mpi.h>

#include <stdio.h>

enum { TASKS = 1000 };

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "with_mpi: %s\n", farspan_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    check(farspan_init());

    farspan_team *team = NULL;
    check(farspan_team_from_mpi(MPI_COMM_WORLD, &team));
    uint64_t *next, task, sum = 0, total;
    check(farspan_team_alloc(team, 0, sizeof *next, true, (void **)&next));
    for (;;) {
        check(farspan_atomic_add_u64(farspan_team_root(team), next, 1, &task));
        if (task >= TASKS)
            break;
        sum += task * task;
    }
    check(farspan_team_free(team, next));

    MPI_Reduce(&sum, &total, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (farspan_team_is_root(team))
        printf("the squares below %d add up to %llu\n", TASKS, (unsigned long long)total);

    check(farspan_finalize());
    MPI_Finalize();
    return 0;
}
