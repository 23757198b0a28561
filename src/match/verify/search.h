/* Dijkstra's search, with state only for the nodes that it touches. */
#ifndef FSP_MATCH_VERIFY_SEARCH_H
#define FSP_MATCH_VERIFY_SEARCH_H

#include "match/verify/network.h"

struct fsp_search_entry {
    uint64_t search; /* The entry is free unless this is the number of the current search. */
    int64_t distance;
    uint32_t position;
};

/* Zero it, set `network`, and free it with fsp_search_close(). */
struct fsp_search {
    const struct fsp_network *network;
    uint64_t number;
    int64_t limit;
    struct fsp_search_entry *table; /* Open addressing; at most half full. */
    size_t table_size, touched;
    struct fsp_keyed_list heap; /* The key is a distance and the value a position. */
};

/* Starts at `position`, to go no farther than `limit`. */
farspan_status fsp_search_start(struct fsp_search *search, uint32_t position, int64_t limit);

/* Gives the nearest node not yet given, or sets `*done`. The boundary is a node, but no path goes through it. */
farspan_status fsp_search_next(struct fsp_search *search, uint32_t *position, int64_t *distance, bool *done);

void fsp_search_close(struct fsp_search *search);

#endif
