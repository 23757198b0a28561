/* From a shot's tree of pieces to its edges, its prediction and its proof. */
#ifndef FSP_MATCH_ANSWER_H
#define FSP_MATCH_ANSWER_H

#include "match/decode/paths.h"
#include "match/fusion/fuse.h"

/* How much to work out. */
enum fsp_depth {
    FSP_PATHS,      /* `edges`: the paths of the matching, in which an edge of weight 0 may come twice. */
    FSP_PREDICTION, /* Those, and the solution's `matched`, `weight` and `prediction`. */
    FSP_ERRORS,     /* Those, with `edges` the errors chosen: negative ones too, but no self-loop, and each once. */
    FSP_PROOF,      /* The whole solution, but for its parts and fusions. */
};

struct fsp_answer {
    farspan_solution solution; /* Points into the arrays below. */
    fsp_edge_list edges;

    struct fsp_path_finder finder;
    fsp_edge_list changed_edges;
    FSP_ARRAY(uint8_t) prediction;
    FSP_ARRAY(farspan_pair) errors;
    FSP_ARRAY(uint64_t) events;
    FSP_ARRAY(farspan_pair) pairs;
    FSP_ARRAY(farspan_region) regions;
    FSP_ARRAY(farspan_region) blossoms;
    FSP_ARRAY(farspan_region) nesting; /* Of one group: each region's blossom, and the duals around it. */
    FSP_ARRAY(farspan_changed_edge) changed;
};

/* The solver's terrain must have the weights that `root` was solved with. */
void fsp_answer_gather(struct fsp_answer *answer, struct fsp_fuser *fuser, const struct fsp_store *store, fsp_ref root,
                       enum fsp_depth depth);
void fsp_answer_release(struct fsp_answer *answer);

/* An edge in the graph's own arrays. */
struct fsp_edge_place {
    bool exists;
    int32_t weight;
    uint32_t mask, detail;
};

struct fsp_edge_place fsp_edge_find(const farspan_graph *graph, struct fsp_edge edge);

/* For fsp_sort_items(). */
int fsp_edge_compare(const void *left, const void *right);

#endif
