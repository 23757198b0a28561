/* Fair locks: ranks get a lock in the order in which they asked. A lock is an aligned, symmetric uint64_t on the rank
 * `home`, and starts as 0. No call is collective, and all are thread-safe: threads of one rank queue like any others.
 * They fail as atomics do, and with FARSPAN_ERR_PEER_LOST for good once a holder has gone without releasing. */
#ifndef FARSPAN_LOCK_H
#define FARSPAN_LOCK_H

#include <farspan/status.h>

#include <stdbool.h>
#include <stdint.h>

FARSPAN_BEGIN_DECLS

/** Waits for the lock. The caller then sees all that earlier holders wrote. */
FARSPAN_API farspan_status farspan_lock_acquire(int home, uint64_t *lock);

/** Takes the lock if nobody holds it or waits for it. */
FARSPAN_API farspan_status farspan_lock_try(int home, uint64_t *lock, bool *acquired);

/** Completes the caller's transfers and releases the lock. Fails with FARSPAN_ERR_ARG unless this rank holds it. */
FARSPAN_API farspan_status farspan_lock_release(int home, uint64_t *lock);

/** Gives the rank that holds the lock, or -1. */
FARSPAN_API farspan_status farspan_lock_holder(int home, const uint64_t *lock, int *holder);

FARSPAN_END_DECLS
#endif
