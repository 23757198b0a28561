/* Sparse blossom on a range of positions. docs/decoder-design.md explains the method.
 *
 * Events start as seeds, which the pre-pass gives a radius and, mostly, a partner. A seed is opened into a region only
 * if it has no partner or a growing region comes near it. Alternating trees then grow one at a time. */
#ifndef FSP_MATCH_SOLVER_H
#define FSP_MATCH_SOLVER_H

#include "match/blossom/terrain.h"
#include "match/support/queue.h"

#define FSP_UNMATCHED 0 /* Region 0 does not exist. */
#define FSP_TO_BOUNDARY UINT32_MAX
#define FSP_TO_WALL (UINT32_MAX - 1)

/* A tight path between two events, or from an event to one of the three ends above. `mask` has the observables that
 * the path flips; for a wall, it is the position on the far side. */
struct fsp_link {
    uint32_t from, to;
    uint64_t mask;
};

/* An event or a blossom. A top is a region in no blossom. */
struct fsp_region {
    /* At time t: radius + slope * t. An event's includes the blossoms around it; a blossom's is its own dual. */
    int64_t radius;
    uint32_t label; /* Shared by a top and all events in it. It is one of those events. */
    int8_t slope;   /* Events move with their top; a blossom that is not a top stands still. */
    bool terminal;  /* An event whose top is not matched to a region. A tree that touches it is finished. */
    bool touched;   /* An event that a tree has taken in, or ended at. */
    bool marked;    /* Only while a blossom's base is sought. */
    uint32_t top;   /* For an event that is a label: the top that has it. */
    uint32_t parent, sibling, child; /* The blossom around it, the next in that cycle, and one in its own cycle. */
    uint32_t first, last, size;      /* Its events, chained by `next`. A blossom that was dissolved has size 0. */
    uint32_t next;
    uint32_t cell;         /* An event's own cell, which heads the list of all its cells. */
    uint32_t mate;         /* An event's partner, or the end of its link. Set by fsp_solver_pair_off(). */
    struct fsp_link match; /* Of a top, to its mate. In a blossom, to its sibling. */
    struct fsp_link up;    /* Of a shrinking top, to its parent in the tree. */
};

/* A node that an event has reached. Its depth is the event's radius less `distance`. Every node of depth above 0 has
 * a cell. A cell is not released when its event shrinks: below depth 0 it just counts as empty. */
struct fsp_cell {
    int64_t distance;
    uint64_t mask;
    uint32_t position, row, event;
    uint32_t next; /* Cell 0 does not exist. */
};

/* Seeds 1 to `count`, in arrays of `capacity`. A settled seed's ball holds no other node. */
struct fsp_seeds {
    uint32_t *position, *row;
    uint32_t *partner; /* Settled if it is mutual; a seed on the boundary is its own. 0 once opened. */
    uint32_t *mask;    /* The index in the terrain's masks of the edge to the partner. */
    int32_t *radius;
    uint32_t count;
    size_t capacity;
};

#define FSP_CELL_FLAG (UINT32_C(1) << 31)
#define FSP_MAX_GROUND (UINT32_C(1) << 30) /* So that seeds and cells stay below the flag. */
#define FSP_GROUND_MARGIN 128              /* Vector code may read this many bytes to either side of a node's bit. */

/* Who stands where, for the positions in `range`, whose start is a multiple of 8. */
struct fsp_ground {
    struct fsp_range range;
    uint8_t *taken;     /* A bit a position. */
    uint32_t *occupant; /* Where taken: a seed, or FSP_CELL_FLAG and a cell. */
    size_t capacity;
};

/* How a part's bits become events: (bits ^ flip) & keep, a word at a time. Kept while the parts' range stays. */
struct fsp_sieve {
    struct fsp_range range;
    bool all_events, valid;
    size_t words;
    FSP_ARRAY(uint64_t) flip;
    FSP_ARRAY(uint64_t) keep;
};

struct fsp_solver;

/* Loads the groups that meet `wanted`, or more, and extends `known` over it. */
typedef void (*fsp_widener)(void *context, struct fsp_range wanted);

struct fsp_solver {
    const struct fsp_kernels *kernels;
    struct fsp_terrain terrain;
    struct fsp_ground ground;
    struct fsp_sieve sieve;
    struct fsp_range walls; /* An edge that leaves this range is a boundary edge of half its weight. */
    struct fsp_range known; /* All groups that meet this range are on the ground. */
    fsp_widener widen;
    void *widen_context;

    struct fsp_seeds seeds;
    FSP_ARRAY(uint32_t) found; /* Positions, as the pre-pass finds them. `seeds.position` is this array. */
    FSP_ARRAY(struct fsp_region) regions;
    FSP_ARRAY(struct fsp_cell) cells;
    uint32_t spare_region, spare_cell; /* Free lists, chained by `next`. */
    FSP_ARRAY(uint32_t) roots;         /* Events that were unmatched when they came. */

    /* The tree that is growing. */
    int64_t now;
    int64_t finish;              /* When it will first touch a terminal, a wall or the boundary, as far as is known, */
    struct fsp_link last;        /* and by which path. */
    fsp_queue queue;             /* What happens before then. */
    FSP_ARRAY(uint32_t) members; /* Regions that have been tops of it. */
    FSP_ARRAY(uint32_t) unscanned; /* Growing cells whose neighbours have yet to be looked at. */
    FSP_ARRAY(uint32_t) scratch;
    FSP_ARRAY(struct fsp_link) links;

    int64_t weight; /* What has been added to the sum of the duals. */
    uint64_t mask;  /* The observables of the settled seeds. */
};

/* `solver` is zeroed or was used before. */
void fsp_solver_reset(struct fsp_solver *solver, const farspan_graph *graph);
void fsp_solver_release(struct fsp_solver *solver);

/* Starts on the part `range`, and runs the pre-pass. `bits` starts with the byte that holds position range.low, and
 * can be read 8 bytes past the part. Without `all_events`, events that cannot flip an observable are left out. */
void fsp_solver_start_part(struct fsp_solver *solver, struct fsp_range range, const uint8_t *bits, bool all_events);

/* Starts with no event, to take in groups that were solved before. */
void fsp_solver_start_empty(struct fsp_solver *solver, struct fsp_range walls, struct fsp_range known);

/* Grows a tree from each root that is still unmatched. False if one can reach nothing: there is no solution. */
bool fsp_solver_run(struct fsp_solver *solver);

/* The observables that the whole matching flips. */
uint64_t fsp_solver_mask(struct fsp_solver *solver);

/* Sets the mates of the events in a matched top. Returns the observables flipped inside it, and by its match unless
 * that leads to a top with a lower number. */
uint64_t fsp_solver_pair_off(struct fsp_solver *solver, uint32_t top);

/* Taking in groups. The ground must cover a group before it is added. */
void fsp_solver_cover(struct fsp_solver *solver, struct fsp_range range);
void fsp_solver_reserve_seeds(struct fsp_solver *solver, size_t count);
/* Adds a settled pair and returns its observables. */
uint64_t fsp_solver_add_pair(struct fsp_solver *solver, struct fsp_edge edge);
/* Adds an unmatched event that stands on its own node alone. */
uint32_t fsp_solver_add_event(struct fsp_solver *solver, uint32_t position, uint32_t row, int64_t radius);
/* Makes a blossom that stands still, of tops that `sibling` and `match` already chain into a cycle. */
uint32_t fsp_solver_add_blossom(struct fsp_solver *solver, uint32_t child, int64_t dual);
/* Gives the events of `top` the cells that their radii cover. */
void fsp_solver_refill(struct fsp_solver *solver, uint32_t top);

/* Turns a settled seed and its partner into regions, and returns the seed's cell. */
uint32_t fsp_solver_open_pair(struct fsp_solver *solver, uint32_t seed);

static inline uint32_t fsp_solver_top(const struct fsp_solver *solver, uint32_t event)
{
    return solver->regions.at[solver->regions.at[event].label].top;
}

static inline bool fsp_link_joins_events(struct fsp_link link)
{
    return link.to != FSP_UNMATCHED && link.to < FSP_TO_WALL;
}

static inline struct fsp_link fsp_link_reverse(struct fsp_link link)
{
    return (struct fsp_link){link.to, link.from, link.mask};
}

/* Runs over the events of a region. The body may move the regions, but not rechain the events. */
#define FSP_EACH_EVENT(event, solver, region)                                                                          \
    for (uint32_t event = (solver)->regions.at[region].first, left_ = (solver)->regions.at[region].size; left_ > 0;    \
         left_--, (event) = (solver)->regions.at[event].next)

static inline bool fsp_ground_taken(const struct fsp_ground *ground, uint32_t position)
{
    uint32_t offset = position - ground->range.low;
    return ground->taken[offset / 8] >> offset % 8 & 1;
}

static inline uint32_t *fsp_ground_occupant(const struct fsp_ground *ground, uint32_t position)
{
    return &ground->occupant[position - ground->range.low];
}

static inline void fsp_ground_take(struct fsp_ground *ground, uint32_t position, uint32_t occupant)
{
    uint32_t offset = position - ground->range.low;
    ground->taken[offset / 8] |= (uint8_t)(1U << offset % 8);
    ground->occupant[offset] = occupant;
}

/* False once another event has taken the cell's node. */
static inline bool fsp_cell_stands(const struct fsp_solver *solver, uint32_t cell)
{
    return *fsp_ground_occupant(&solver->ground, solver->cells.at[cell].position) == (cell | FSP_CELL_FLAG);
}

static inline int64_t fsp_cell_depth(const struct fsp_solver *solver, uint32_t cell)
{
    const struct fsp_region *event = &solver->regions.at[solver->cells.at[cell].event];
    return event->radius + event->slope * solver->now - solver->cells.at[cell].distance;
}

/* Extends the event of cell `from` along `lane` of that cell's row, and returns the new cell. */
static inline uint32_t fsp_solver_extend(struct fsp_solver *solver, uint32_t from, uint32_t lane)
{
    struct fsp_terrain *terrain = &solver->terrain;
    struct fsp_cell cell = solver->cells.at[from];
    cell.position += (uint32_t)fsp_terrain_delta(terrain, cell.row, lane);
    cell.distance += fsp_terrain_weight(terrain, cell.row, lane);
    cell.mask ^= fsp_terrain_mask(terrain, cell.row, lane);
    cell.row = fsp_terrain_row(terrain, cell.position);
    uint32_t index = solver->spare_cell;
    if (index) {
        solver->spare_cell = solver->cells.at[index].next;
    } else {
        FSP_RESERVE(solver->cells, solver->cells.count + 1);
        index = (uint32_t)solver->cells.count++;
    }
    solver->cells.at[index] = cell;
    solver->cells.at[from].next = index;
    fsp_ground_take(&solver->ground, cell.position, index | FSP_CELL_FLAG);
    return index;
}

#endif
