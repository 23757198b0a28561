/* Collectives. Every member of the team makes the same calls in the same order, from one thread at a time. */
#ifndef FARSPAN_COLLECTIVE_H
#define FARSPAN_COLLECTIVE_H

#include <farspan/team.h>

#include <stddef.h>

FARSPAN_BEGIN_DECLS

/** Returns once every member has called it. Whatever a member stored, put or started before is then complete and
 *  visible to all members. */
FARSPAN_API farspan_status farspan_barrier(farspan_team *team);

/** Copies `len` bytes from `buffer` on the member `root` to `buffer` on every other. Any memory will do.
 *  Fails on every member with FARSPAN_ERR_RANK, _ARG, or _MISMATCH if they differ in `len` or `root`. */
FARSPAN_API farspan_status farspan_broadcast(farspan_team *team, void *buffer, size_t len, int root);

/** A barrier that shares an outcome, so that members fail together and one of them can report it. Returns FARSPAN_OK
 *  if every member passed that. Otherwise every member gets the status of the lowest one that did not, and that one's
 *  message as its own farspan_last_error(). */
FARSPAN_API farspan_status farspan_agree(farspan_team *team, farspan_status status);

FARSPAN_END_DECLS
#endif
