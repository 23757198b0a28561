/* How a gap becomes two matching problems.
 *
 * If no cycle off the boundary flips an observable, the observable can be pushed onto boundary edges: it splits those
 * of a component into two sides, and a shot's solutions differ in it just if they differ in the parity of their edges
 * to one side. Ending those edges on an extra detector, the hub, lets a shot choose that parity. So one solve finds the
 * lightest solution and its parity, and a second the lightest with the other. The gap is the least difference over all
 * components and splits. Negative edges are taken first, which changes no difference. */
#ifndef FSP_MATCH_GAP_FINDER_H
#define FSP_MATCH_GAP_FINDER_H

#include "farspan/match/gap.h"
#include "match/support/guard.h"

struct fsp_gap_member {
    uint32_t detector;
    bool flipped; /* By the negative edges. */
};

/* Members [first, first + count), which are its detectors 0 to count - 1. */
struct fsp_gap_component {
    uint32_t first, count;
};

struct fsp_gap_split {
    struct fsp_gap_component component;
    farspan_graph *free;   /* Its one observable is the parity of the edges to the side. */
    farspan_graph *forced; /* Detector component.count is the hub. */
};

struct farspan_gap_finder {
    size_t shot_bytes;
    FSP_ARRAY(struct fsp_gap_member) members;
    FSP_ARRAY(struct fsp_gap_component) closed; /* Those with no boundary, where a shot can be unsolvable. */
    FSP_ARRAY(struct fsp_gap_split) splits;
};

#endif
