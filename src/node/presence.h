/* Which ranks of a node are still in the job, and waiting that notices when one is not. */
#ifndef FSP_NODE_PRESENCE_H
#define FSP_NODE_PRESENCE_H

#include "node/node.h"

/* Takes our slot and maps the heaps. Waits for nobody. */
farspan_status fsp_node_join(struct fsp_node *node);

/* Announces our departure, and waits until every rank has departed or exited. */
void fsp_node_depart(struct fsp_node *node);

/* Undoes fsp_node_join(), after fsp_node_depart(). */
void fsp_node_leave(struct fsp_node *node);

/* For the launcher: `rank` has exited with status 0. */
void fsp_node_mark_exited(struct fsp_node *node, int rank);

/* What a wait needs, besides one particular rank. */
enum { FSP_NEEDS_ANY = -1, FSP_NEEDS_ALL = -2 };

/* A wait for other ranks. The condition is read with seq_cst, as base/event.h says.
 *
 *     struct fsp_wait wait = fsp_wait_start(...);
 *     while (!condition)
 *         fsp_wait_pause(&wait);
 *     fsp_wait_end(&wait);
 */
struct fsp_wait {
    struct fsp_waiter waiter;
    struct fsp_node *node;
    const char *call;
    int needs;
    int lost; /* A needed rank that had left when the condition was last tried, or -1. */
    bool slept;
};

static inline struct fsp_wait fsp_wait_start(struct fsp_node *node, const char *call, int needs,
                                             struct fsp_event *event, const struct fsp_wait_policy *policy)
{
    return (struct fsp_wait){
        .waiter = fsp_waiter_start(event, policy), .node = node, .call = call, .needs = needs, .lost = -1};
}

/* If a needed rank has left, this tells the launcher, which ends the job, and never returns. */
void fsp_wait_pause(struct fsp_wait *wait);

static inline void fsp_wait_end(const struct fsp_wait *wait)
{
    if (wait->slept) /* Pairs with the launcher's loads of `stalls` and `wakeups`. */
        atomic_fetch_add_explicit(&wait->node->control->slots[wait->node->rank].wakeups, 1, memory_order_seq_cst);
}

#endif
