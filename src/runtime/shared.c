#include <farspan/shared.h>

#include "node/budget.h"
#include "runtime/job.h"
#include "runtime/team.h"

#include <stdlib.h>
#include <sys/queue.h>

struct allocation {
    struct fsp_region region;
    LIST_ENTRY(allocation) link;
};

static LIST_HEAD(, allocation) allocations;

static farspan_status map_allocation(const char *call, size_t size, struct allocation **mapped)
{
    farspan_status status = fsp_budget_check(&fsp_job.node, call, size, 1);
    if (status != FARSPAN_OK)
        return status;
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return farspan_fail(FARSPAN_ERR_NOMEM, "%s: no memory for a record", call);
    status = fsp_node_map_region(&fsp_job.node, size, &allocation->region);
    if (status != FARSPAN_OK) {
        free(allocation);
        return farspan_fail(status, "%s: %s", call, farspan_last_error());
    }
    *mapped = allocation;
    return FARSPAN_OK;
}

static void unmap_allocation(struct allocation *allocation)
{
    fsp_node_unmap_region(&fsp_job.node, &allocation->region);
    free(allocation);
}

static void release(struct allocation *allocation)
{
    LIST_REMOVE(allocation, link);
    fsp_budget_return(&fsp_job.node, allocation->region.size);
    unmap_allocation(allocation);
}

farspan_status farspan_shared_alloc(size_t size, void **memory)
{
    farspan_status status = fsp_job_check(__func__);
    if (status != FARSPAN_OK)
        return status;
    struct allocation *allocation = NULL;
    if (!memory)
        status = farspan_fail(FARSPAN_ERR_ARG, "%s: the output is NULL on rank %d", __func__, fsp_job.rank);
    else if (size > 0)
        status = map_allocation(__func__, size, &allocation);
    status = fsp_team_agree(farspan_team_node(), &(struct fsp_call){__func__, {{"size", size}}}, status);
    if (status != FARSPAN_OK) {
        if (allocation)
            unmap_allocation(allocation);
        return status;
    }
    if (allocation) {
        fsp_node_keep_region(&fsp_job.node, &allocation->region);
        fsp_budget_take(&fsp_job.node, allocation->region.size);
        LIST_INSERT_HEAD(&allocations, allocation, link);
    }
    *memory = allocation ? allocation->region.base : NULL;
    return FARSPAN_OK;
}

farspan_status farspan_shared_free(const void *memory)
{
    farspan_status status = fsp_job_check(__func__);
    if (status != FARSPAN_OK)
        return status;
    struct allocation *allocation = LIST_FIRST(&allocations);
    while (allocation && allocation->region.base != memory)
        allocation = LIST_NEXT(allocation, link);
    if (memory && !allocation)
        status = farspan_fail(FARSPAN_ERR_ARG, "%s: %p on rank %d is not live memory from farspan_shared_alloc()",
                              __func__, memory, fsp_job.rank);
    struct fsp_call call = {__func__, {{"memory's offset", allocation ? allocation->region.at : 0}}};
    status = fsp_team_agree(farspan_team_node(), &call, status);
    if (status == FARSPAN_OK && allocation)
        release(allocation);
    return status;
}

void fsp_shared_close(void)
{
    while (!LIST_EMPTY(&allocations))
        release(LIST_FIRST(&allocations));
}
