/* Rank 1 dies with a ticket for a lock, before it has claimed its turn. Rank 0 prints what acquiring then gives. */
#include "checks.h"

#include <signal.h>

int main(void)
{
    uint64_t *lock;
    MUST(farspan_init());
    MUST(farspan_heap_alloc_zeroed(1, sizeof *lock, (void **)&lock));
    if (farspan_rank() == 1) {
        MUST(farspan_atomic_add_u64(0, lock, UINT64_C(1) << 44, NULL)); /* As runtime/onesided/lock.c takes one. */
        raise(SIGKILL);
    }
    CHECK(farspan_barrier(farspan_team_world()) == FARSPAN_ERR_PEER_LOST);
    puts(farspan_lock_acquire(0, lock) == FARSPAN_ERR_PEER_LOST ? "lost" : "acquired");
    return farspan_finalize() != FARSPAN_OK;
}
