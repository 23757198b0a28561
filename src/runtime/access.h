/* The fast path of every one-sided call: from a rank and a symmetric address to memory that we can touch. */
#ifndef FSP_RUNTIME_ACCESS_H
#define FSP_RUNTIME_ACCESS_H

#include "runtime/job.h"

#include <string.h>

static inline bool fsp_is_rank(int rank)
{
    return (unsigned)rank < (unsigned)fsp_job.size;
}

/* Where `len` bytes at our `address` are on `rank`, or NULL if they cannot be reached by loads and stores.
 * This is the one place that asks whether a peer is mapped. */
static inline void *fsp_locate(int rank, const void *address, size_t len)
{
    size_t offset = (uintptr_t)address - (uintptr_t)fsp_job.heap;
    size_t top = atomic_load_explicit(&fsp_job.heap_top, memory_order_relaxed); /* See `heap_top`. */
    if (FSP_LIKELY(fsp_is_rank(rank) && offset < top && len <= top - offset))
        return fsp_job.heap_of[rank] + offset;
    return NULL;
}

/* The same for a word of `size` bytes, which must also be aligned. */
static inline void *fsp_locate_word(int rank, const void *word, size_t size)
{
    return FSP_LIKELY((uintptr_t)word % size == 0) ? fsp_locate(rank, word, size) : NULL;
}

/* The slow paths, which word the failure. fsp_check_transfer() passes a transfer of 0 bytes to a valid rank. */
FSP_COLD farspan_status fsp_check_rank(const char *call, int rank);
FSP_COLD farspan_status fsp_check_transfer(const char *call, int rank, const void *address, const void *buffer,
                                           size_t len);
FSP_COLD farspan_status fsp_refuse_word(const char *call, int rank, const void *word, size_t size);

/* memcpy(), but a word moves with no call and in one piece, so that a rank that polls it never sees half. */
static inline void fsp_copy(void *dest, const void *src, size_t len)
{
    if (FSP_LIKELY(len == sizeof(uint64_t)))
        memcpy(dest, src, sizeof(uint64_t));
    else if (len == sizeof(uint32_t))
        memcpy(dest, src, sizeof(uint32_t));
    else
        memcpy(dest, src, len);
}

static inline farspan_status fsp_put(const char *call, int rank, void *dest, const void *src, size_t len)
{
    void *target = fsp_locate(rank, dest, len);
    if (!FSP_LIKELY(target && src))
        return fsp_check_transfer(call, rank, dest, src, len);
    fsp_copy(target, src, len);
    return FARSPAN_OK;
}

/* Wakes `rank` if it sleeps in a wait. Follows a seq_cst write to its memory. */
static inline void fsp_ring_doorbell(int rank)
{
    fsp_event_notify(&fsp_job.node.control->slots[rank].doorbell);
}

#endif
