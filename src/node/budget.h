/* Pages are backed on demand, and running out then means the OOM killer. So a request is first checked against the
 * memory that the node has left, less what earlier requests of all its ranks were promised and have not touched yet. */
#ifndef FSP_NODE_BUDGET_H
#define FSP_NODE_BUDGET_H

#include "node/node.h"

/* Promises `size` bytes to this rank, or fails with FARSPAN_ERR_NOMEM. `copies` ranks ask alike, for the message. */
farspan_status fsp_budget_take(const struct fsp_node *node, const char *call, size_t size, int copies);

void fsp_budget_return(const struct fsp_node *node, size_t size);

/* Returns what this rank holds for small requests to come. */
void fsp_budget_close(const struct fsp_node *node);

#endif
