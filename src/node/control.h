/* The control block: what the ranks of a node and their launcher share. It starts the node's memory (node/node.h).
 * Everything in it starts as zero, and it holds no pointers. */
#ifndef FSP_NODE_CONTROL_H
#define FSP_NODE_CONTROL_H

#include "base/common.h"
#include "base/event.h"

#include <stdalign.h>

#define FSP_MAX_NODE_RANKS 4096
#define FSP_CALL_NAME_SIZE 32

enum fsp_rank_state {
    FSP_RANK_STARTING,
    FSP_RANK_ACTIVE,
    FSP_RANK_FINALIZING, /* In farspan_finalize(), waiting for the others. */
    FSP_RANK_FINALIZED,  /* Every rank has left, so none needs this one. It may initialise again. */
    FSP_RANK_EXITED,     /* With status 0. */
    FSP_RANK_ABORTED,
    FSP_RANK_STRANDED, /* `waiting_in` needs the rank `waiting_for`, which has left. */
};

struct fsp_rank_slot {
    alignas(FSP_LINE) struct fsp_event doorbell; /* Notified by every signal and atomic that targets this rank. */
    alignas(FSP_LINE) _Atomic uint32_t state;    /* An fsp_rank_state. Stored with release, loaded with acquire. */
    _Atomic uint32_t departures;                 /* Finalisations begun; UINT32_MAX once the rank has exited. */
    /* For the launcher's deadlock check: polls that found the rank wholly blocked while another had left, and waits
     * that ended after sleeping. */
    _Atomic uint64_t stalls, wakeups;
    int32_t waiting_for;
    char waiting_in[FSP_CALL_NAME_SIZE];
};

struct fsp_control {
    uint64_t magic;
    int32_t size;   /* Ranks on the node. */
    bool crowded;   /* They outnumber the CPUs. */
    size_t heap_at; /* Where the first heap starts in the node's memory. */
    size_t heap_stride;
    alignas(FSP_LINE) struct fsp_event departed;
    struct fsp_rank_slot slots[];
    /* Then FSP_BUILT_IN_GROUPS of struct fsp_group_memory (node/group.h). */
};

static inline enum fsp_rank_state fsp_slot_state(struct fsp_rank_slot *slot)
{
    return (enum fsp_rank_state)atomic_load_explicit(&slot->state, memory_order_acquire); /* See `state`. */
}

static inline void fsp_slot_set_state(struct fsp_rank_slot *slot, enum fsp_rank_state state)
{
    atomic_store_explicit(&slot->state, state, memory_order_release); /* See `state`. */
}

#endif
