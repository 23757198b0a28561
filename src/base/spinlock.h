/* A lock for sections of a few instructions. It starts as zero, and costs half of what a mutex does. */
#ifndef FSP_BASE_SPINLOCK_H
#define FSP_BASE_SPINLOCK_H

#include "base/event.h"

#include <sched.h>

struct fsp_spinlock {
    atomic_bool held; /* Taken with acquire, given back with release. */
};

static inline void fsp_spin_lock(struct fsp_spinlock *lock)
{
    for (unsigned tries = 0; atomic_exchange_explicit(&lock->held, true, memory_order_acquire); tries++)
        if (tries < 64)
            fsp_relax_cpu();
        else
            sched_yield();
}

static inline void fsp_spin_unlock(struct fsp_spinlock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
