/* For suites that every rank of a job runs. */
#ifndef FSP_TESTS_JOB_H
#define FSP_TESTS_JOB_H

#include "base/testing.h"

#include <farspan.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline int join_job(void **state)
{
    (void)state;
    return farspan_init();
}

static inline int leave_job(void **state)
{
    (void)state;
    return farspan_finalize();
}

static inline int next_rank(void)
{
    return (farspan_rank() + 1) % farspan_size();
}

static inline int previous_rank(void)
{
    return (farspan_rank() + farspan_size() - 1) % farspan_size();
}

static inline bool is_last_rank(void)
{
    return farspan_rank() == farspan_size() - 1;
}

static inline void barrier(void)
{
    assert_ok(farspan_barrier(farspan_team_world()));
}

static inline void *allocate_zeroed(size_t size)
{
    void *block = NULL;
    assert_ok(farspan_heap_alloc_zeroed(1, size, &block));
    return block;
}

/* Bytes that differ with the seed and the position, and do not repeat at any power of two that a copy might use. */
static inline unsigned char pattern(int seed, size_t i)
{
    return (unsigned char)(1 + (i + (size_t)seed * 37) % 251);
}

static inline void fill(void *memory, size_t size, int seed)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)memory)[i] = pattern(seed, i);
}

static inline bool is_filled(const void *memory, size_t size, int seed)
{
    size_t i = 0;
    while (i < size && ((const unsigned char *)memory)[i] == pattern(seed, i))
        i++;
    return i == size;
}

static inline bool is_zero(const void *memory, size_t size)
{
    const char *bytes = memory;
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

#endif
