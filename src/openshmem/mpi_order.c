/* The standard lets a program start and end MPI and OpenSHMEM in any order, but MPI starts once, and our engine needs
 * it from the first shmem_init() to the last shmem_finalize(). So `farspan cc` has the linker send the program's three
 * calls here. This is an archive: a program that makes none of them gets nothing from it, and needs no MPI. */
#include <stdlib.h>

/* The same in Open MPI and MPICH. */
enum { MPI_SUCCESS = 0, MPI_THREAD_MULTIPLE = 3 };
int MPI_Initialized(int *started);
int MPI_Finalized(int *ended);
int MPI_Query_thread(int *provided);
int __real_MPI_Init(int *argc, char ***argv);
int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int __real_MPI_Finalize(void);

/* NULL in a program that does not use OpenSHMEM, whose calls pass unchanged. */
__attribute__((weak)) void pshmem_query_initialized(int *initialized);

/* Full thread support lets other PEs' transfers complete while this one computes, or waits in MPI. */
int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (!pshmem_query_initialized)
        return __real_MPI_Init_thread(argc, argv, required, provided);
    int started = 0;
    MPI_Initialized(&started);
    return started ? MPI_Query_thread(provided) : __real_MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, provided);
}

int __wrap_MPI_Init(int *argc, char ***argv)
{
    int provided;
    if (!pshmem_query_initialized)
        return __real_MPI_Init(argc, argv);
    return __wrap_MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, &provided);
}

/* A rank that fails must not wait for the others. */
static void finalize_at_exit(int status, void *unused)
{
    (void)unused;
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended && status == EXIT_SUCCESS)
        __real_MPI_Finalize();
}

int __wrap_MPI_Finalize(void)
{
    int in_use = 0;
    if (pshmem_query_initialized)
        pshmem_query_initialized(&in_use);
    return in_use && on_exit(finalize_at_exit, NULL) == 0 ? MPI_SUCCESS : __real_MPI_Finalize();
}
