#include "runtime/access.h"

farspan_status fsp_check_rank(const char *call, int rank)
{
    farspan_status status = fsp_job_check(call);
    if (status == FARSPAN_OK && !fsp_is_rank(rank))
        return farspan_fail(FARSPAN_ERR_RANK, "%s: rank %d is not in 0..%d", call, rank, fsp_job.size - 1);
    return status;
}

static farspan_status check_symmetric(const char *call, int rank, const void *address, size_t len)
{
    farspan_status status = fsp_check_rank(call, rank);
    if (status != FARSPAN_OK || len == 0 || fsp_locate(rank, address, len))
        return status;
    size_t top = atomic_load_explicit(&fsp_job.heap_top, memory_order_relaxed); /* See `heap_top`. */
    return farspan_fail(FARSPAN_ERR_NOT_SYMMETRIC,
                        "%s: the %zu bytes at %p are not symmetric: the heap's blocks lie in the %zu bytes at %p", call,
                        len, address, top, (void *)fsp_job.heap);
}

farspan_status fsp_check_transfer(const char *call, int rank, const void *address, const void *buffer, size_t len)
{
    farspan_status status = check_symmetric(call, rank, address, len);
    if (status == FARSPAN_OK && !buffer && len > 0)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: the local buffer of %zu bytes is NULL", call, len);
    return status;
}

farspan_status fsp_refuse_word(const char *call, int rank, const void *word, size_t size)
{
    farspan_status status = check_symmetric(call, rank, word, size);
    if (status != FARSPAN_OK)
        return status;
    return farspan_fail(FARSPAN_ERR_ARG, "%s: the word at %p is not aligned to %zu bytes", call, word, size);
}
