/* A node's memory: one sparse memfd that holds the control block, each rank's two heaps, and then the once-per-node
 * regions. The launcher makes it and its ranks inherit it. A process with no launcher uses anonymous memory instead. */
#ifndef FSP_NODE_NODE_H
#define FSP_NODE_NODE_H

#include "node/control.h"
#include "node/group.h"
#include "node/mailbox.h"

/* How the launcher tells a process that it is a rank. */
#define FSP_ENV_JOB_FD "FARSPAN_JOB_FD"
#define FSP_ENV_RANK "FARSPAN_RANK"
#define FSP_ENV_SIZE "FARSPAN_SIZE"
#define FSP_ENV_PROGRAM "FARSPAN_PROGRAM"

#define FSP_HUGE_PAGE (2 * FSP_MIB)
/* The heaps of a node take at most this much address space, and are mapped in the range above FSP_AGREED_FROM that is
 * twice as long. Linux and the sanitizers leave that range free on x86-64 and on AArch64 with 48 bits. */
#define FSP_MOST_ADDRESSES ((size_t)1 << 44)
#define FSP_AGREED_FROM ((uint64_t)1 << 45)

enum fsp_built_in_group { FSP_GROUP_WORLD, FSP_GROUP_NODE, FSP_BUILT_IN_GROUPS };
enum fsp_mailbox_use { FSP_MAILBOX_NODE, FSP_MAILBOX_LOOPBACK, FSP_MAILBOXES };

/* One process's view. */
struct fsp_node {
    struct fsp_control *control;
    int fd;   /* -1 with no launcher. */
    int rank; /* Our slot; -1 in the launcher. */
    /* The rest lasts from fsp_node_join() to fsp_node_leave(). */
    uint32_t session; /* Our finalisations so far. */
    char *heaps;
    size_t heap_size, heap_stride; /* Of a symmetric heap. A rank's local heap fills the rest of the stride. */
};

/* For the launcher: makes the memory of `size` ranks. The descriptor is inheritable. */
farspan_status fsp_node_create(int size, bool crowded, struct fsp_node *node);

/* For a process with no launcher. */
farspan_status fsp_node_create_alone(struct fsp_node *node);

/* For a rank: maps the control block behind `fd`, which no child will inherit from now on. */
farspan_status fsp_node_attach(int fd, int rank, struct fsp_node *node);

static inline struct fsp_rank_slot *fsp_node_slot(const struct fsp_node *node)
{
    return &node->control->slots[node->rank];
}

struct fsp_mailbox *fsp_node_mailbox(const struct fsp_node *node, int slot, enum fsp_mailbox_use use);

/* A built-in team's memory. Pretend nodes share it out: each passes the number of ranks in those before it. */
void *fsp_node_group_memory(const struct fsp_node *node, enum fsp_built_in_group group, int ranks_before);

/* For whoever makes the memory of `size` ranks: the most that one's heaps may take, as in `struct fsp_node`. */
farspan_status fsp_node_plan_heaps(int size, bool in_file, size_t *heap_size, size_t *heap_stride);

/* Maps every rank's heaps, at the agreed address if that is free; and unmaps them. The first rank to do so fits them to
 * its address space, for all. */
farspan_status fsp_node_map_heaps(struct fsp_node *node);
void fsp_node_unmap_heaps(struct fsp_node *node);

static inline size_t fsp_node_heaps_size(const struct fsp_node *node)
{
    return (size_t)node->control->size * node->heap_stride;
}

static inline char *fsp_node_heap(const struct fsp_node *node, int slot)
{
    return node->heaps + (size_t)slot * node->heap_stride;
}

static inline char *fsp_node_local_heap(const struct fsp_node *node, int slot)
{
    return fsp_node_heap(node, slot) + node->heap_size;
}

/* The largest power of two that divides every symmetric heap's address, in every process. */
size_t fsp_node_heap_alignment(const struct fsp_node *node);

/* Makes whole pages of one of our heaps usable. */
farspan_status fsp_node_commit(const struct fsp_node *node, char *start, size_t size);

/* Zeroes a range of the node's memory, and gives its whole pages back to the system. */
void fsp_node_discard(const struct fsp_node *node, char *start, size_t size);

/* A region is `size` bytes beyond the heaps, which read as zero. One rank adds it and removes it, and any may map it.
 * Its place in the file is used again if no later region is left. */
farspan_status fsp_node_add_region(const struct fsp_node *node, size_t size, size_t *at);
farspan_status fsp_node_map_region(const struct fsp_node *node, size_t at, size_t size, void **base);
void fsp_node_remove_region(const struct fsp_node *node, size_t at, size_t size);

#endif
