#include <farspan/collective.h>

#include "runtime/team.h"

void fsp_team_barrier(farspan_team *team, const char *call)
{
    fsp_group_barrier(&team->local, call);
}

farspan_status fsp_team_agree(farspan_team *team, const struct fsp_call *call, farspan_status status)
{
    return fsp_group_agree(&team->local, call, status);
}

farspan_status farspan_barrier(farspan_team *team)
{
    farspan_status status = fsp_team_check(team, __func__);
    if (status == FARSPAN_OK)
        fsp_team_barrier(team, __func__);
    return status;
}

farspan_status farspan_agree(farspan_team *team, farspan_status status)
{
    farspan_status usable = fsp_team_check(team, __func__);
    return usable == FARSPAN_OK ? fsp_team_agree(team, &(struct fsp_call){.name = __func__}, status) : usable;
}

farspan_status farspan_broadcast(farspan_team *team, void *buffer, size_t len, int root)
{
    farspan_status status = fsp_team_check(team, __func__);
    if (status != FARSPAN_OK)
        return status;
    if (root < 0 || root >= team->size)
        status = farspan_fail(FARSPAN_ERR_RANK, "%s: root %d is not in 0..%d", __func__, root, team->size - 1);
    else if (!buffer && len > 0)
        status =
            farspan_fail(FARSPAN_ERR_ARG, "%s: the buffer of %zu bytes is NULL on rank %d", __func__, len, team->rank);
    struct fsp_call call = {__func__, {{"length", len}, {"root", (uint64_t)root}}};
    return fsp_group_broadcast(&team->local, &call, status, buffer, len, root);
}
