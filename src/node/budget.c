#include "node/budget.h"

#include "base/system.h"

#include <sys/stat.h>

/* One look at the system approves up to this much more, so that small requests make no system calls. */
#define SLACK (16 * FSP_MIB)

/* With no file to ask, the process's anonymous memory stands in, and may overstate it. */
static size_t touched_bytes(const struct fsp_node *node)
{
    struct stat file;
    if (node->fd < 0)
        return fsp_anonymous_memory();
    return fstat(node->fd, &file) == 0 ? (size_t)file.st_blocks * 512 : 0;
}

farspan_status fsp_budget_check(struct fsp_node *node, const char *call, size_t size, int copies)
{
    if (node->rank != 0 || size <= (node->approved - node->promised) / (size_t)copies)
        return FARSPAN_OK;
    size_t untouched = node->promised - fsp_min(node->promised, touched_bytes(node));
    size_t left = fsp_min(fsp_available_memory(""), fsp_physical_memory());
    left -= fsp_min(left, untouched);
    if (size > left / (size_t)copies) {
        if (copies == 1)
            return farspan_fail(FARSPAN_ERR_NOMEM, "%s: %zu bytes are more than the %zu that the node has left", call,
                                size, left);
        return farspan_fail(FARSPAN_ERR_NOMEM,
                            "%s: %zu bytes on each of %d ranks are more than the %zu that the node has left", call,
                            size, copies, left);
    }
    node->approved = node->promised + fsp_min(left, size * (size_t)copies + SLACK);
    return FARSPAN_OK;
}

void fsp_budget_take(struct fsp_node *node, size_t bytes)
{
    node->promised += bytes;
    node->approved = fsp_max(node->approved, node->promised);
}

void fsp_budget_return(struct fsp_node *node, size_t bytes)
{
    node->promised -= bytes;
    node->approved = fsp_min(node->approved, node->promised + SLACK);
}
