/* Collectives among the ranks of a node, by loads and stores. Each is made of rounds, and a round is one barrier.
 * What members exchange in a round goes in the buffers of its parity: nobody can be two rounds ahead of a reader. */
#ifndef FSP_NODE_GROUP_H
#define FSP_NODE_GROUP_H

#include "node/node.h"

/* One member's view of a group that holds every rank of the node. */
struct fsp_group {
    struct fsp_node *node;
    struct fsp_group_memory *memory;
    int rank, size;
    uint64_t round; /* Rounds completed. */
};

/* A collective call, with the arguments that must be the same on every member. */
struct fsp_call {
    const char *name;
    struct {
        const char *name; /* NULL if unused. */
        uint64_t value;
    } args[2];
};

/* The shared bytes that a group needs, zeroed and aligned to FSP_LINE. A multiple of FSP_LINE. */
size_t fsp_group_memory_size(int size);

void fsp_group_init(struct fsp_group *group, struct fsp_node *node, struct fsp_group_memory *memory);

void fsp_group_barrier(struct fsp_group *group, const char *call);

/* A barrier that gives every member the same outcome: the lowest member's failure with its message, or else
 * FARSPAN_ERR_MISMATCH if the calls differ. */
farspan_status fsp_group_agree(struct fsp_group *group, const struct fsp_call *call, farspan_status status);

/* Starts with fsp_group_agree(), and copies only if that succeeds. */
farspan_status fsp_group_broadcast(struct fsp_group *group, const struct fsp_call *call, farspan_status status,
                                   void *buffer, size_t len, int root);

#endif
