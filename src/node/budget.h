/* Pages are backed on demand, and running out then means the OOM killer. So a request is first checked against the
 * memory that the node has left, less what earlier requests were promised and have not touched yet. */
#ifndef FSP_NODE_BUDGET_H
#define FSP_NODE_BUDGET_H

#include "node/node.h"

/* Fails with FARSPAN_ERR_NOMEM if the node cannot hold `copies` more blocks of `size` bytes. Only the node's rank 0
 * looks, so the ranks must agree on the outcome. */
farspan_status fsp_budget_check(struct fsp_node *node, const char *call, size_t size, int copies);

/* Record the bytes, over the whole node, that were allocated or freed. */
void fsp_budget_take(struct fsp_node *node, size_t bytes);
void fsp_budget_return(struct fsp_node *node, size_t bytes);

#endif
