#include "node/presence.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NAP_NS = 250000000,        /* Between looks for lost ranks. */
    POLLING_NAP_NS = 50000000, /* Between looks at a word that a plain store may change. */
};

/* Guards our slot's `waiting_in` and `waiting_for` among our threads. */
static pthread_mutex_t report_lock = PTHREAD_MUTEX_INITIALIZER;

static struct fsp_rank_slot *own_slot(const struct fsp_node *node)
{
    return &node->control->slots[node->rank];
}

static bool has_left(const struct fsp_node *node, int rank)
{
    /* Pairs with the stores of `departures`: whatever the rank did before it left is visible. */
    return atomic_load_explicit(&node->control->slots[rank].departures, memory_order_seq_cst) > node->session;
}

/* The lowest rank for which has_left() is `left`, or -1. */
static int find_rank(const struct fsp_node *node, bool left)
{
    for (int rank = 0; rank < node->control->size; rank++)
        if (has_left(node, rank) == left)
            return rank;
    return -1;
}

farspan_status fsp_node_join(struct fsp_node *node)
{
    farspan_status status = fsp_wait_policy_init(node->control->crowded, &node->policy);
    if (status == FARSPAN_OK)
        status = fsp_node_map_heaps(node);
    if (status != FARSPAN_OK)
        return status;
    node->policy.nap_ns = NAP_NS;
    node->polling_policy = node->policy;
    node->polling_policy.nap_ns = POLLING_NAP_NS;
    node->polling_policy.polls = true;

    struct fsp_rank_slot *slot = own_slot(node);
    uint32_t vacant = fsp_slot_state(slot) == FSP_RANK_FINALIZED ? FSP_RANK_FINALIZED : FSP_RANK_STARTING;
    if (!atomic_compare_exchange_strong_explicit(&slot->state, &vacant, FSP_RANK_ACTIVE, memory_order_acq_rel,
                                                 memory_order_acquire)) { /* See `state`. */
        fsp_node_unmap_heaps(node);
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "another process has joined as rank %d and has not finalised",
                            node->rank);
    }
    node->session = atomic_load_explicit(&slot->departures, memory_order_relaxed); /* Only the slot's owner writes. */
    node->promised = node->approved = 0;
    return FARSPAN_OK;
}

void fsp_node_depart(struct fsp_node *node)
{
    struct fsp_rank_slot *slot = own_slot(node);
    fsp_slot_set_state(slot, FSP_RANK_FINALIZING);
    atomic_store_explicit(&slot->departures, node->session + 1, memory_order_seq_cst); /* Pairs with has_left(). */
    struct fsp_waiter waiter = fsp_waiter_start(&node->control->departed, &node->policy);
    while (find_rank(node, false) >= 0)
        fsp_waiter_pause(&waiter);
    fsp_event_notify(&node->control->departed); /* The last to depart gets here without waiting. */
}

void fsp_node_leave(struct fsp_node *node)
{
    fsp_node_unmap_heaps(node);
    fsp_slot_set_state(own_slot(node), FSP_RANK_FINALIZED);
}

void fsp_node_mark_exited(struct fsp_node *node, int rank)
{
    struct fsp_rank_slot *slot = &node->control->slots[rank];
    fsp_slot_set_state(slot, FSP_RANK_EXITED);
    atomic_store_explicit(&slot->departures, UINT32_MAX, memory_order_seq_cst); /* Pairs with has_left(). */
    fsp_event_notify(&node->control->departed);
}

static void describe_wait(const struct fsp_wait *wait, int rank)
{
    struct fsp_rank_slot *slot = own_slot(wait->node);
    slot->waiting_for = rank;
    snprintf(slot->waiting_in, sizeof slot->waiting_in, "%s", wait->call);
}

static _Noreturn void strand(const struct fsp_wait *wait)
{
    pthread_mutex_lock(&report_lock); /* For good: the first report stands. */
    describe_wait(wait, wait->lost);
    fsp_slot_set_state(own_slot(wait->node), FSP_RANK_STRANDED);
    fflush(stdout);
    for (;;)
        pause();
}

/* Some rank has left, but another may yet end this wait. Only the launcher can see that none will. */
static void report_stall(const struct fsp_wait *wait, int departed)
{
    if (!fsp_other_threads_asleep() || pthread_mutex_trylock(&report_lock) != 0)
        return;
    describe_wait(wait, departed);
    atomic_fetch_add_explicit(&own_slot(wait->node)->stalls, 1, memory_order_seq_cst); /* Pairs with the launcher. */
    pthread_mutex_unlock(&report_lock);
}

void fsp_wait_pause(struct fsp_wait *wait)
{
    if (wait->lost >= 0) /* The condition was tried after the rank had left, so its last act did not meet it. */
        strand(wait);
    if (!fsp_waiter_pause(&wait->waiter))
        return;
    wait->slept = true;
    int departed = find_rank(wait->node, true);
    if (departed < 0)
        return;
    if (wait->needs == FSP_NEEDS_ALL)
        wait->lost = departed;
    else if (wait->needs != FSP_NEEDS_ANY && has_left(wait->node, wait->needs))
        wait->lost = wait->needs;
    else
        report_stall(wait, departed);
}
