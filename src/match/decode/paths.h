/* The edges of a lightest path between two matched events. The solver itself keeps only a path's observables. */
#ifndef FSP_MATCH_PATHS_H
#define FSP_MATCH_PATHS_H

#include "match/blossom/terrain.h"
#include "match/support/queue.h"

typedef FSP_ARRAY(struct fsp_edge) fsp_edge_list;

struct fsp_visit {
    int64_t distance;
    uint32_t position, previous, source; /* Visit 0 does not exist. */
    uint32_t bucket;
};

/* Reusable memory, in proportion to the nodes that one search visits. */
struct fsp_path_finder {
    FSP_ARRAY(struct fsp_visit) visits;
    FSP_ARRAY(uint32_t) table; /* Open addressing: a position's best visit. Its size, `count`, is a power of two. */
    fsp_queue queue;
};

/* Appends the path between `ends`, or to the boundary if they are equal. One must exist. */
void fsp_find_path(struct fsp_path_finder *finder, struct fsp_terrain *terrain, struct fsp_edge ends,
                   fsp_edge_list *edges);

void fsp_path_finder_release(struct fsp_path_finder *finder);

#endif
