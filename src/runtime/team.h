#ifndef FSP_RUNTIME_TEAM_H
#define FSP_RUNTIME_TEAM_H

#include "node/group.h"

#include <farspan/team.h>

struct farspan_team {
    int rank, size;
    struct fsp_group local; /* The members on this node. */
};

/* Fails, in the name of `call`, unless `team` is usable. */
farspan_status fsp_team_check(const farspan_team *team, const char *call);

/* How every collective that can fail ends its checks, so that it fails on all members alike: see fsp_group_agree(). */
farspan_status fsp_team_agree(farspan_team *team, const struct fsp_call *call, farspan_status status);

void fsp_team_barrier(farspan_team *team, const char *call);

#endif
