/* A signal is written and read with seq_cst: that publishes the data before it, and lets the waiter sleep safely. */
#include <farspan/signal.h>

#include "node/presence.h"
#include "runtime/access.h"

static inline farspan_status put_signal(const char *call, int rank, void *dest, const void *src, size_t len,
                                        uint64_t *signal, farspan_signal_op op, uint64_t value)
{
    _Atomic uint64_t *target = fsp_locate_word(rank, signal, sizeof *signal);
    if (!target)
        return fsp_refuse_word(call, rank, signal, sizeof *signal);
    if (op != FARSPAN_SIGNAL_SET && op != FARSPAN_SIGNAL_ADD)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: %d is not a farspan_signal_op", call, (int)op);
    farspan_status status = len > 0 ? fsp_put(call, rank, dest, src, len) : FARSPAN_OK;
    if (status != FARSPAN_OK)
        return status;
    if (op == FARSPAN_SIGNAL_SET)
        atomic_store_explicit(target, value, memory_order_seq_cst);
    else
        atomic_fetch_add_explicit(target, value, memory_order_seq_cst);
    fsp_ring_doorbell(rank);
    return FARSPAN_OK;
}

farspan_status farspan_put_signal(int rank, void *dest, const void *src, size_t len, uint64_t *signal,
                                  farspan_signal_op op, uint64_t value)
{
    return put_signal(__func__, rank, dest, src, len, signal, op, value);
}

farspan_status farspan_put_signal_nbi(int rank, void *dest, const void *src, size_t len, uint64_t *signal,
                                      farspan_signal_op op, uint64_t value)
{
    return put_signal(__func__, rank, dest, src, len, signal, op, value);
}

farspan_status farspan_signal_send(int rank, uint64_t *signal, farspan_signal_op op, uint64_t value)
{
    return put_signal(__func__, rank, NULL, NULL, 0, signal, op, value);
}

static inline bool compares(uint64_t seen, farspan_cmp cmp, uint64_t value)
{
    switch (cmp) {
    case FARSPAN_CMP_EQ:
        return seen == value;
    case FARSPAN_CMP_NE:
        return seen != value;
    case FARSPAN_CMP_GT:
        return seen > value;
    case FARSPAN_CMP_GE:
        return seen >= value;
    case FARSPAN_CMP_LT:
        return seen < value;
    case FARSPAN_CMP_LE:
        return seen <= value;
    }
    return false;
}

static inline farspan_status check_condition(const char *call, const uint64_t *signal, farspan_cmp cmp)
{
    if (!fsp_locate_word(fsp_job.rank, signal, sizeof *signal))
        return fsp_refuse_word(call, fsp_job.rank, signal, sizeof *signal);
    if ((unsigned)cmp > FARSPAN_CMP_LE)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: %d is not a farspan_cmp", call, (int)cmp);
    return FARSPAN_OK;
}

static inline uint64_t read_signal(const uint64_t *signal)
{
    return atomic_load_explicit((const _Atomic uint64_t *)signal, memory_order_seq_cst);
}

farspan_status farspan_signal_wait(int from, const uint64_t *signal, farspan_cmp cmp, uint64_t value, uint64_t *seen)
{
    if (from != FARSPAN_ANY_RANK && !fsp_is_rank(from))
        return fsp_check_rank(__func__, from);
    farspan_status status = check_condition(__func__, signal, cmp);
    if (status != FARSPAN_OK)
        return status;
    struct fsp_node *node = &fsp_job.node;
    struct fsp_wait wait = fsp_wait_start(node, __func__, from == FARSPAN_ANY_RANK ? FSP_NEEDS_ANY : from,
                                          &node->control->slots[node->rank].doorbell, &node->polling_policy);
    uint64_t now;
    while (!compares(now = read_signal(signal), cmp, value))
        fsp_wait_pause(&wait);
    fsp_wait_end(&wait);
    if (seen)
        *seen = now;
    return FARSPAN_OK;
}

farspan_status farspan_signal_test(const uint64_t *signal, farspan_cmp cmp, uint64_t value, bool *met)
{
    farspan_status status = check_condition(__func__, signal, cmp);
    if (status != FARSPAN_OK)
        return status;
    if (!met)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: the output is NULL", __func__);
    *met = compares(read_signal(signal), cmp, value);
    return FARSPAN_OK;
}
