/* Other edge weights for one shot: those that the caller sets, and those that correlations lower.
 *
 * The graph stays untouched. A changed row is written out when it is asked for, so the cost follows the changes and
 * the nodes visited. Changes are indexed one chunk of positions at a time, so a long shot needs no more than its list
 * of first-pass edges. */
#ifndef FSP_MATCH_PATCH_H
#define FSP_MATCH_PATCH_H

#include "match/blossom/terrain.h"

#define FSP_PATCH_CHUNKS 4

struct fsp_weighted_edge {
    struct fsp_edge edge;
    int32_t weight;
};

/* A first-pass edge: its lower end and its range of the graph's changes. */
struct fsp_cause {
    uint32_t position, changes, change_count;
};

typedef FSP_ARRAY(struct fsp_cause) fsp_cause_list;

/* A finished list, which any number of patches may read. It ascends if the graph has several chunks. */
struct fsp_causes {
    const struct fsp_cause *at;
    size_t count;
    uint32_t reach; /* How far from a cause its changes lie. */
};

/* One end of a changed edge. */
struct fsp_lane_change {
    uint32_t position, next; /* The node's next change, or UINT32_MAX. */
    int32_t delta, weight;   /* A weight that the caller set is stored as its complement, so below 0. */
};

struct fsp_patch_chunk {
    uint32_t number; /* UINT32_MAX while it holds nothing. */
    /* A node's latest change. Never cleared: an entry counts only if it leads to a change of that node. */
    FSP_ARRAY(uint32_t) latest;
    FSP_ARRAY(struct fsp_lane_change) changes;
};

struct fsp_patch {
    const farspan_graph *graph;
    FSP_ARRAY(struct fsp_weighted_edge) set; /* Each edge once. */
    fsp_cause_list added;
    struct fsp_causes causes; /* Those added, once sealed, or those borrowed. */
    struct fsp_patch_chunk chunks[FSP_PATCH_CHUNKS];

    FSP_ARRAY(struct fsp_row) rows; /* As many as there are blocks. */
    FSP_ARRAY(struct fsp_block) blocks;
    FSP_ARRAY(uint64_t) masks;
};

/* Leaves no change. Then push to `set` and add causes, and seal before asking for rows. */
void fsp_patch_reset(struct fsp_patch *patch, const farspan_graph *graph);
void fsp_patch_add_cause(struct fsp_patch *patch, uint32_t position, const struct fsp_detail *detail);
void fsp_patch_seal(struct fsp_patch *patch);
/* Instead of sealing: takes the causes that another patch sealed. */
void fsp_patch_borrow(struct fsp_patch *patch, struct fsp_causes causes);
void fsp_patch_release(struct fsp_patch *patch);

/* Writes out the node's row, which is `plain` in the graph, and returns its number in the patch's arrays. */
uint32_t fsp_patch_row(struct fsp_patch *patch, uint32_t position, uint32_t plain);

static inline void fsp_patch_forget_rows(struct fsp_patch *patch)
{
    patch->rows.count = patch->blocks.count = patch->masks.count = 0;
}

#endif
