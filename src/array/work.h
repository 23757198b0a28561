/* What the algorithms share: loops on an executor that may be NULL, and scratch memory. */
#ifndef FSP_ARRAY_WORK_H
#define FSP_ARRAY_WORK_H

#include "array/array.h"

#include <farspan/executor.h>

/* As farspan_executor_for(), but `grain` is not 0. */
farspan_status fsp_work_for(farspan_executor *executor, size_t count, size_t grain, farspan_range_fn *body,
                            void *context);

size_t fsp_work_workers(const farspan_executor *executor);

/* A grain that makes at most about a thousand ranges, each long enough to be worth a thread. It does not depend on the
 * executor, since it decides how sums are rounded. */
size_t fsp_work_grain(size_t count, size_t element);

/* Allocates `count` elements for free() to release, unless `*status` is a failure already or becomes one. */
void *fsp_work_allocate(const char *call, size_t count, size_t element, farspan_status *status);

/* Asks for the cache line `ahead` bytes after `address`, which need not exist. The hardware's own prefetching stops at
 * each page, and does not follow many streams. */
static inline void fsp_prefetch(const void *address, size_t ahead)
{
    __builtin_prefetch((const void *)((uintptr_t)address + ahead));
}

/* What one prefetch brings. FSP_LINE, which keeps writers apart, is two of these. */
enum { FSP_CACHE_LINE = 64, FSP_READ_AHEAD = 2048 };

#endif
