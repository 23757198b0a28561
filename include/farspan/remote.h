/* Memory that is not symmetric, named by the address that its owner uses: for following pointers that another rank has
 * stored. No call is collective, and all are thread-safe. */
#ifndef FARSPAN_REMOTE_H
#define FARSPAN_REMOTE_H

#include <farspan/strided.h>

#include <stdbool.h>

FARSPAN_BEGIN_DECLS

/** Allocates `size` bytes, aligned to 64, from this rank's *local heap*, which its neighbours reach by loads and
 *  stores. A size of 0 gives NULL. The last farspan_finalize() frees what is left. Fails with FARSPAN_ERR_NOMEM. */
FARSPAN_API farspan_status farspan_local_alloc(size_t size, void **block);

/** Frees `block`, which may be NULL. Fails with FARSPAN_ERR_ARG if it is not the start of a live local block. */
FARSPAN_API farspan_status farspan_local_free(void *block);

/** Whether `address` is in this rank's local heap. */
FARSPAN_API bool farspan_is_local_block(const void *address);

/** Whether `rank`'s pointers into its two heaps are valid here as they stand. The ranks of a node agree on one address
 *  range for them, so this holds for every neighbour unless a process had that range in use already. */
FARSPAN_API bool farspan_shares_addresses(int rank);

/** Where loads and stores reach the `len` bytes that `rank` has at `address`, or NULL. They can for the caller's own
 *  memory, and for a neighbour's heaps and exposed segments. */
FARSPAN_API void *farspan_remote_pointer(int rank, const void *address, size_t len);

/** Transfers to and from any memory of `rank`, on any node, even while that rank computes. They complete as
 *  farspan_put() and farspan_get() do. The address cannot be checked: a wrong one may crash its owner. */
FARSPAN_API farspan_status farspan_remote_put(int rank, void *dest, const void *src, size_t len);
FARSPAN_API farspan_status farspan_remote_get(int rank, void *dest, const void *src, size_t len);
FARSPAN_API farspan_status farspan_remote_put_strided(int rank, void *dest, const void *src, size_t block, int ndims,
                                                      const farspan_dim *dims);
FARSPAN_API farspan_status farspan_remote_get_strided(int rank, void *dest, const void *src, size_t block, int ndims,
                                                      const farspan_dim *dims);

FARSPAN_END_DECLS
#endif
