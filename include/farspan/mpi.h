/* Farspan beside the program's own MPI. Include this only where <mpi.h> is to be had: it is compiled with the program's
 * MPI, so libfarspan depends on none, and farspan.h leaves it out.
 *
 *     MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
 *     farspan_init();                       adopts the running MPI; ranks are those of MPI_COMM_WORLD
 *     farspan_team_from_mpi(comm, &team);   both libraries may now be called, in any mixture
 *     farspan_finalize();
 *     MPI_Finalize();
 *
 * Below MPI_THREAD_MULTIPLE Farspan's own thread cannot call MPI. A rank then serves other nodes only while it is in a
 * Farspan call, so it must not block in MPI while another waits for it in Farspan. See farspan/backend.h for ownership.
 */
#ifndef FARSPAN_MPI_H
#define FARSPAN_MPI_H

#include <farspan/env.h>
#include <farspan/team.h>

#include <mpi.h>
#include <stdlib.h>

/* Not part of the API. */
static inline farspan_status farspan_mpi_check_world_(const char *call)
{
    int started, ended, rank, size;
    if (!farspan_initialized())
        return farspan_fail(FARSPAN_ERR_NOT_INITIALIZED, "%s: called before farspan_init()", call);
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "%s: MPI is not running", call);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank != farspan_rank() || size != farspan_size())
        return farspan_fail(
            FARSPAN_ERR_UNSUPPORTED,
            "%s: this is rank %d of %d to MPI, but %d of %d to Farspan; start the job with the launcher "
            "of the program's MPI",
            call, rank, size, farspan_rank(), farspan_size());
    return FARSPAN_OK;
}

/** Makes a team of the processes of `comm`, in their order there. Collective over those alone. MPI_COMM_NULL gives
 * NULL. The team does not depend on `comm` afterwards. Fails with FARSPAN_ERR_ARG for an intercommunicator or a process
 *  outside MPI_COMM_WORLD, and with FARSPAN_ERR_UNSUPPORTED if MPI's job is not Farspan's. */
static inline farspan_status farspan_team_from_mpi(MPI_Comm comm, farspan_team **team)
{
    farspan_status status = farspan_mpi_check_world_(__func__);
    if (status != FARSPAN_OK)
        return status;
    if (!team)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: the output is NULL", __func__);
    if (comm == MPI_COMM_NULL) {
        *team = NULL;
        return FARSPAN_OK;
    }
    int joins_two, count;
    MPI_Comm_test_inter(comm, &joins_two);
    if (joins_two)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: an intercommunicator is two groups; merge them first", __func__);
    MPI_Comm_size(comm, &count);
    int *places = (int *)calloc(2 * (size_t)count, sizeof(int));
    if (!places)
        return farspan_fail(FARSPAN_ERR_NOMEM, "%s: no memory for a list of %d ranks", __func__, count);
    int *ranks = places + count;
    for (int i = 0; i < count; i++)
        places[i] = i;
    MPI_Group group, world;
    MPI_Comm_group(comm, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(group, count, places, world, ranks);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    for (int i = 0; i < count && status == FARSPAN_OK; i++)
        if (ranks[i] == MPI_UNDEFINED)
            status = farspan_fail(FARSPAN_ERR_ARG, "%s: process %d is not in MPI_COMM_WORLD", __func__, i);
    if (status == FARSPAN_OK)
        status = farspan_team_create(farspan_team_world(), ranks, count, team);
    free(places);
    return status;
}

#endif
