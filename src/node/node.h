/* A node's memory: one sparse memfd that holds the control block, each rank's heap, and then the once-per-node
 * regions. The launcher makes it and its ranks inherit it. A process with no launcher uses anonymous memory instead. */
#ifndef FSP_NODE_NODE_H
#define FSP_NODE_NODE_H

#include "node/control.h"

/* How the launcher tells a process that it is a rank. */
#define FSP_ENV_JOB_FD "FARSPAN_JOB_FD"
#define FSP_ENV_RANK "FARSPAN_RANK"
#define FSP_ENV_SIZE "FARSPAN_SIZE"

enum fsp_built_in_group { FSP_GROUP_WORLD, FSP_GROUP_NODE, FSP_BUILT_IN_GROUPS };

/* One process's view. */
struct fsp_node {
    struct fsp_control *control;
    int fd;   /* -1 with no launcher. */
    int rank; /* On the node; -1 in the launcher. */
    /* The rest lasts from fsp_node_join() to fsp_node_leave(). */
    uint32_t session; /* Our finalisations so far. */
    char *heaps;
    size_t heap_committed;
    size_t next_region_at;
    size_t promised, approved; /* See node/budget.h. */
    struct fsp_wait_policy policy, polling_policy;
};

/* A piece of the node's memory beyond the heaps. */
struct fsp_region {
    char *base;
    size_t at, size;
};

/* For the launcher: makes the memory of `size` ranks. The descriptor is inheritable. */
farspan_status fsp_node_create(int size, bool crowded, struct fsp_node *node);

/* For a process with no launcher. */
farspan_status fsp_node_create_alone(struct fsp_node *node);

/* For a rank: maps the control block behind `fd`, which no child will inherit from now on. */
farspan_status fsp_node_attach(int fd, int rank, struct fsp_node *node);

struct fsp_group_memory *fsp_node_group_memory(const struct fsp_node *node, enum fsp_built_in_group group);

/* Maps, or unmaps, every rank's heap. Unmapping also discards the content of our own. */
farspan_status fsp_node_map_heaps(struct fsp_node *node);
void fsp_node_unmap_heaps(struct fsp_node *node);

static inline char *fsp_node_heap(const struct fsp_node *node, int rank)
{
    return node->heaps + (size_t)rank * node->control->heap_stride;
}

/* The largest power of two that divides every heap's address, in every process. */
size_t fsp_node_heap_alignment(const struct fsp_node *node);

/* Makes the first `size` bytes of our heap usable. */
farspan_status fsp_node_commit_heap(struct fsp_node *node, size_t size);

/* Zeroes a range of the node's memory, and gives its whole pages back to the system. */
void fsp_node_discard(const struct fsp_node *node, char *start, size_t size);

/* Maps the next `size` unused bytes, which read as zero. The ranks get the same bytes, as long as all of them then
 * call fsp_node_keep_region() or none does. They may touch them once rank 0 has mapped them. */
farspan_status fsp_node_map_region(const struct fsp_node *node, size_t size, struct fsp_region *region);
void fsp_node_keep_region(struct fsp_node *node, const struct fsp_region *region);

/* On rank 0 this also discards the content. */
void fsp_node_unmap_region(const struct fsp_node *node, const struct fsp_region *region);

#endif
