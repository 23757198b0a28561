/* A piece is the solution of a range of positions: of one part, or of two adjacent pieces fused.
 *
 * It is a block of bytes with no pointer in it, written once, so that any worker on any rank can read it. It holds
 * settled groups: events matched among themselves, to the boundary or to a wall, with their blossoms and duals. A
 * fusion copies nothing that it does not reach. Its piece names its two children and the range that it `reopened`,
 * and its own groups replace those of its descendants that meet that range. */
#ifndef FSP_MATCH_PIECE_H
#define FSP_MATCH_PIECE_H

#include "match/blossom/solver.h"

/* Where a piece is: see store.h. */
typedef uint64_t fsp_ref;
#define FSP_NO_PIECE 0

/* Followed by its loose ends, its index, its pairs (struct fsp_edge) and its groups. Pairs and groups are in buckets
 * by their lowest position, so that a reader can fetch only those near a cut. A fusion has one bucket. */
struct fsp_piece {
    fsp_ref children[2]; /* FSP_NO_PIECE in a part. */
    int64_t weight;      /* Of the whole range, as is the mask. */
    uint64_t mask;
    struct fsp_range range, reopened;
    struct fsp_range extent; /* Around its own pairs and groups. Empty if it has none. */
    uint32_t cut;            /* Where the second child starts. */
    uint32_t widest;         /* The length of the longest extent of a pair or group. */
    uint32_t loose_count, bucket_count, pair_count;
    uint32_t matched; /* 0 if the shot has no solution. The piece then holds nothing. */
};

#define FSP_BUCKET_POSITIONS 512

/* Where a bucket starts among the pairs, and among the groups in words of 8 bytes. One more entry ends the last. */
struct fsp_bucket {
    uint32_t pair, word;
};

/* An event of the whole range that is matched to a wall, and the node that lies behind it. */
struct fsp_loose_end {
    uint32_t position, far;
};

/* Followed by its regions: one or two tops, and then each blossom's children in the order of their cycle. Most groups
 * have no blossom, and are followed by a struct fsp_lone_event for each top instead. */
struct fsp_group {
    uint64_t mask;
    struct fsp_range extent; /* Around its events and the nodes inside their balls. */
    uint32_t top_count, region_count;
};

struct fsp_saved_region {
    int64_t radius; /* As in struct fsp_region. */
    /* A top's match, or a child's link to its sibling. Its ends are positions, FSP_TO_BOUNDARY or FSP_TO_WALL. */
    struct fsp_link link;
    uint32_t first_child, child_count; /* No children for an event, */
    uint32_t position, mate;           /* which has these instead. The mate is like the end of a link. */
};

struct fsp_lone_event {
    int64_t radius;
    uint32_t position;
    uint32_t end; /* The other event, the node behind a wall, or FSP_TO_BOUNDARY. The link's mask is the group's. */
};

/* Offsets in a piece, in bytes. */
static inline size_t fsp_piece_index_at(const struct fsp_piece *piece)
{
    return sizeof *piece + piece->loose_count * sizeof(struct fsp_loose_end);
}

static inline size_t fsp_piece_pairs_at(const struct fsp_piece *piece)
{
    return fsp_piece_index_at(piece) + ((size_t)piece->bucket_count + 1) * sizeof(struct fsp_bucket);
}

static inline size_t fsp_piece_groups_at(const struct fsp_piece *piece)
{
    return fsp_piece_pairs_at(piece) + piece->pair_count * sizeof(struct fsp_edge);
}

/* `position` is not below the piece's range. */
static inline uint32_t fsp_piece_bucket(const struct fsp_piece *piece, uint32_t position)
{
    return FSP_MIN((position - piece->range.low) / FSP_BUCKET_POSITIONS, piece->bucket_count - 1);
}

static inline size_t fsp_group_words(const struct fsp_group *group)
{
    bool lone = group->region_count == group->top_count;
    return (sizeof *group +
            group->region_count * (lone ? sizeof(struct fsp_lone_event) : sizeof(struct fsp_saved_region))) /
           8;
}

/* Lone events are written out as regions in `room`. */
const struct fsp_saved_region *fsp_group_regions(const struct fsp_group *group, struct fsp_saved_region room[2]);

/* Reusable memory for writing a piece. */
struct fsp_piece_writer {
    FSP_ARRAY(struct fsp_loose_end) loose;
    FSP_ARRAY(struct fsp_edge) pairs;
    FSP_ARRAY(uint64_t) groups;
    FSP_ARRAY(struct fsp_bucket) index;
};

struct fsp_store;

/* Stores `head` and, if head.matched, all that `solver` holds. The solver's weight and mask are added to those of
 * `head`. A fusion first lists in `writer` the loose ends that it carries over. */
fsp_ref fsp_piece_write(struct fsp_piece_writer *writer, struct fsp_solver *solver, struct fsp_piece head,
                        struct fsp_store *store);

/* Rebuilds a group's regions, with their duals. If it was matched to a wall that is gone, it becomes a root. */
void fsp_group_reopen(const struct fsp_group *group, struct fsp_solver *solver);

#endif
