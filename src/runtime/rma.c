/* Within a node a transfer is a copy, so the non-blocking forms finish at once too. */
#include <farspan/rma.h>

#include "runtime/access.h"

static inline farspan_status get(const char *call, int rank, void *dest, const void *src, size_t len)
{
    const void *source = fsp_locate(rank, src, len);
    if (!FSP_LIKELY(source && dest))
        return fsp_check_transfer(call, rank, src, dest, len);
    fsp_copy(dest, source, len);
    return FARSPAN_OK;
}

farspan_status farspan_put(int rank, void *dest, const void *src, size_t len)
{
    return fsp_put(__func__, rank, dest, src, len);
}

farspan_status farspan_put_nbi(int rank, void *dest, const void *src, size_t len)
{
    return fsp_put(__func__, rank, dest, src, len);
}

farspan_status farspan_get(int rank, void *dest, const void *src, size_t len)
{
    return get(__func__, rank, dest, src, len);
}

farspan_status farspan_get_nbi(int rank, void *dest, const void *src, size_t len)
{
    return get(__func__, rank, dest, src, len);
}

farspan_status farspan_fence(void)
{
    if (!fsp_job_ready())
        return fsp_job_check(__func__);
    atomic_thread_fence(memory_order_release); /* Pairs with the target's wait, or its acquire, on a later store. */
    return FARSPAN_OK;
}

farspan_status farspan_quiet(void)
{
    if (!fsp_job_ready())
        return fsp_job_check(__func__);
    atomic_thread_fence(memory_order_seq_cst); /* Our stores also precede our later loads. */
    return FARSPAN_OK;
}

farspan_status farspan_direct_pointer(int rank, const void *address, void **pointer)
{
    void *target = fsp_locate(rank, address, 1);
    if (!target)
        return fsp_check_transfer(__func__, rank, address, address, 1);
    if (!pointer)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: the output is NULL", __func__);
    *pointer = target;
    return FARSPAN_OK;
}
