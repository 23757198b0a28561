/* The alternating tree: what happens when regions meet, or shrink to nothing.
 *
 * A growing top's parent is its mate, and a shrinking top's is at the end of `up`. Nobody lists children, so a blossom
 * can form or dissolve without touching the rest of the tree. A growing region stays so until the tree is finished. */
#ifndef FSP_MATCH_TREE_H
#define FSP_MATCH_TREE_H

#include "match/blossom/solver.h"

#define FSP_NEVER (INT64_MAX / 8)

/* At equal times they happen in this order, so that an arrival never finds a neighbour that it is touching. */
enum fsp_happening {
    FSP_COLLISION, /* Subject: a growing cell. Detail: the lane to another region's cell. */
    FSP_VANISHING, /* Subject: a shrinking top. */
    FSP_ARRIVAL,   /* Subject: a growing cell. Detail: a block's number, then 16 bits for its lanes still to cross. */
};

/* An entry may be out of date by its time, and is checked then. */
static inline void fsp_tree_expect(struct fsp_solver *solver, int64_t time, enum fsp_happening what, uint32_t subject,
                                   uint32_t detail)
{
    if (time < solver->finish)
        fsp_queue_push(&solver->queue, (struct fsp_entry){time * 4 + what, subject, detail});
}

void fsp_tree_plant(struct fsp_solver *solver, uint32_t root);

/* `link` has become tight, from a growing top to another top, which is growing or matched to a region. */
void fsp_tree_collide(struct fsp_solver *solver, struct fsp_link link);

/* `region` may have shrunk to a dual of 0. */
void fsp_tree_vanish(struct fsp_solver *solver, uint32_t region);

/* Goes on to the time `finish`, augments along `last`, and stops every region. */
void fsp_tree_finish(struct fsp_solver *solver);

#endif
