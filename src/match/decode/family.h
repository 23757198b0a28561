/* Which rank has which parts, and the tree of fusions between ranks: first within each node, then between nodes. */
#ifndef FSP_MATCH_FAMILY_H
#define FSP_MATCH_FAMILY_H

#include <stdint.h>

/* This rank's place among the ranks, which are ordered by node so that only the last fusions cross nodes. */
struct fsp_family {
    int ranks, place;
    int parent, inbox; /* -1 on rank 0. */
    int child_count;
    struct fsp_child {
        int rank, inbox;
    } children[64];
};

/* Fills in `family` and returns how many inboxes a rank may need, or -1 for lack of memory. */
int fsp_family_find(struct fsp_family *family);

/* The inverse of farspan_part_worker(). */
static inline uint64_t fsp_first_part(uint64_t worker, uint64_t parts, uint64_t workers)
{
    return (worker * parts + workers - 1) / workers;
}

struct fsp_joint {
    uint64_t rank, middle; /* Who fuses, and the first part of the second piece. */
};

/* The fusion that completes parts [first, end) of `parts`, on `ranks` ranks of one node with a thread each. */
struct fsp_joint fsp_family_joint(uint64_t first, uint64_t end, uint64_t parts, uint64_t ranks);

#endif
