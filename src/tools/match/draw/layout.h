/* Where each detector goes in the picture: rounds run from left to right, and space from top to bottom.
 *
 * The first coordinate that varies, other than the round's, gives the row. The next one spreads a row's detectors
 * within it. Without such coordinates, a detector's row is its place in its round. */
#ifndef FSP_TOOLS_MATCH_DRAW_LAYOUT_H
#define FSP_TOOLS_MATCH_DRAW_LAYOUT_H

#include <farspan/match.h>

/* In pixels, from the top left corner of the plot. */
struct point {
    double x, y;
};

struct layout {
    struct point *points; /* By position. */
    struct point cell;    /* The size of a round and of a row. */
    struct point size;    /* Of the plot, which has a spare row above and below. */
};

/* Free `layout->points` whatever this returns. */
farspan_status layout_make(const farspan_model *model, const farspan_graph *graph, struct layout *layout);

/* Where the boundary edge of the detector at `point` ends. */
struct point layout_boundary(const struct layout *layout, struct point point);

#endif
