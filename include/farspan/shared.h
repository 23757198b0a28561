/* Memory that exists once per node. Every rank of the node reaches it by plain loads and stores, at an address of its
 * own, so store offsets in it, not pointers. It is not symmetric. Both calls are collective over farspan_team_node(),
 * and succeed or fail on all of its ranks alike.
 *
 *     farspan_shared_alloc(size, &data);
 *     if (farspan_node_rank() == 0)
 *         load(data);
 *     farspan_barrier(farspan_team_node());
 */
#ifndef FARSPAN_SHARED_H
#define FARSPAN_SHARED_H

#include <farspan/status.h>

#include <stddef.h>

FARSPAN_BEGIN_DECLS

/** Allocates `size` zeroed bytes that start on a page. A size of 0 gives NULL.
 *  Fails with FARSPAN_ERR_NOMEM, or FARSPAN_ERR_MISMATCH if the ranks differ in `size`. */
FARSPAN_API farspan_status farspan_shared_alloc(size_t size, void **memory);

/** Frees `memory`, which may be NULL, once every rank of the node has called. */
FARSPAN_API farspan_status farspan_shared_free(void *memory);

FARSPAN_END_DECLS
#endif
