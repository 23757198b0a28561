/* Programs that use MPI too. If MPI's launcher did not start them, each process is an MPI job of its own. */
#include "parts.h"
#include "program.h"

#include <dlfcn.h>

/* Being linked to MPI is not enough: many programs are so only through a library that can use it. */
static bool uses_mpi(void)
{
    int (*ask)(int *), started = 0;
    *(void **)&ask = dlsym(RTLD_DEFAULT, "MPI_Initialized");
    if (!ask)
        return false;
    ask(&started);
    return started || fsp_shmem_program_imports("MPI_Init") || fsp_shmem_program_imports("MPI_Init_thread");
}

farspan_status fsp_shmem_check_mpi(void)
{
    int pes = farspan_size();
    farspan_backend_info mpi;
    farspan_status status = farspan_backend_query(FARSPAN_BACKEND_MPI, &mpi);
    if (status != FARSPAN_OK || pes == 1 || mpi.present || !uses_mpi())
        return status;
    return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                        "this program also uses MPI, which under `farspan run` would be %d separate jobs of one rank; "
                        "start it with `mpirun -n %d`",
                        pes, pes);
}
