#include "runtime/team.h"

#include "runtime/job.h"

static farspan_team built_in[FSP_BUILT_IN_GROUPS];

void fsp_teams_open(void)
{
    for (enum fsp_built_in_group i = 0; i < FSP_BUILT_IN_GROUPS; i++) {
        farspan_team *team = &built_in[i];
        fsp_group_init(&team->local, &fsp_job.node, fsp_node_group_memory(&fsp_job.node, i));
        team->rank = team->local.rank;
        team->size = team->local.size;
    }
}

farspan_status fsp_team_check(const farspan_team *team, const char *call)
{
    if (!fsp_job_ready())
        return fsp_job_check(call);
    return team ? FARSPAN_OK : farspan_fail(FARSPAN_ERR_ARG, "%s: the team is NULL", call);
}

farspan_team *farspan_team_world(void)
{
    return &built_in[FSP_GROUP_WORLD];
}

farspan_team *farspan_team_node(void)
{
    return &built_in[FSP_GROUP_NODE];
}

int farspan_team_rank(const farspan_team *team)
{
    return team && fsp_job_ready() ? team->rank : -1;
}

int farspan_team_size(const farspan_team *team)
{
    return team && fsp_job_ready() ? team->size : -1;
}
