/* Long collectives within a node. The runtime takes any memory, and so copies it through a stage. Ours is symmetric, so
 * members can read each other's buffers in place, between two meetings. */
#ifndef FSP_OPENSHMEM_DIRECT_H
#define FSP_OPENSHMEM_DIRECT_H

#include "routine.h"

/* Below this many bytes a member, the second meeting costs more than the second copy. */
#define FSP_DIRECT_LEAST (16 * FSP_KIB)

/* Each is collective, and takes buffers that have been checked. It returns false on all members, having changed
 * nothing, if any cannot reach another's buffers or their arguments differ. The runtime's call then does the work, or
 * words the mismatch. */
bool fsp_shmem_direct_broadcast(const char *routine, farspan_team *team, void *dest, const void *source, size_t len,
                                int root, bool to_root);

/* Piece i of `dest` is `len` bytes of member i's `source`: its only piece, or else the one for this member. */
bool fsp_shmem_direct_gather(const char *routine, farspan_team *team, void *dest, const void *source, size_t len,
                             bool piece_each);

bool fsp_shmem_direct_reduce(const char *routine, farspan_team *team, void *dest, const void *source, size_t count,
                             farspan_type type, farspan_op op);

#endif
