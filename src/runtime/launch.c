#include "runtime/launch.h"

#include "base/settings.h"
#include "engine/loopback.h"

#include <stdlib.h>

/* The variable in which a cluster's launcher gives the job's size, or NULL. An mpirun within a Slurm job inherits
 * Slurm's variables, so the MPIs' come first. A batch script without srun has none of these. */
static const char *cluster_size_variable(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i]))
            return names[i];
    return NULL;
}

bool fsp_launch_detected(void)
{
    return getenv(FSP_ENV_JOB_FD) || cluster_size_variable();
}

static farspan_status connect_to_farspan_run(struct fsp_node *node)
{
    int fd, rank;
    if (!fsp_parse_count(getenv(FSP_ENV_JOB_FD), &fd) || !fsp_parse_count(getenv(FSP_ENV_RANK), &rank))
        return farspan_fail(FARSPAN_ERR_ARG, FSP_ENV_JOB_FD " and " FSP_ENV_RANK " are not as `farspan run` sets them");
    farspan_status status = fsp_node_attach(fd, rank, node);
    if (status == FARSPAN_OK)
        unsetenv(FSP_ENV_JOB_FD);
    return status;
}

static farspan_status find_node(struct fsp_node *node)
{
    if (getenv(FSP_ENV_JOB_FD))
        return connect_to_farspan_run(node);
    const char *variable = cluster_size_variable();
    int size;
    if (variable && fsp_parse_count(getenv(variable), &size) && size > 1)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "%s is %d, but this build has no engine for that launcher, and each rank would be a job of "
                            "its own; use `farspan run -n %d`",
                            variable, size, size);
    return fsp_node_create_alone(node);
}

farspan_status fsp_launch_open(bool local, const struct fsp_engine_host *host, struct fsp_node *node,
                               struct fsp_engine *engine)
{
    farspan_status status = FARSPAN_OK;
    if (!node->control)
        status = local ? fsp_node_create_alone(node) : find_node(node);
    return status == FARSPAN_OK ? fsp_loopback_open(node, host, engine) : status;
}

int fsp_launch_program(void)
{
    int program;
    return fsp_parse_count(getenv(FSP_ENV_PROGRAM), &program) ? program : 0;
}
