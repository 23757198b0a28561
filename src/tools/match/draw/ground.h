/* The ground that an event covers: the outline of all that lies within its radius, along the graph's edges. */
#ifndef FSP_TOOLS_MATCH_DRAW_GROUND_H
#define FSP_TOOLS_MATCH_DRAW_GROUND_H

#include "layout.h"
#include "match/verify/search.h"

/* Zero it, set `layout` and `search.network`, and free it with ground_close(). */
struct ground {
    const struct layout *layout;
    struct fsp_search search;
    struct point *points;
    size_t count, capacity;
};

/* Leaves in `points` the corners of the convex hull of the ground. */
farspan_status ground_outline(struct ground *ground, uint32_t position, int64_t radius);

void ground_close(struct ground *ground);

#endif
