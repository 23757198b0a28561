#include "match/fusion/fuse.h"

#include <stdlib.h>

#define MAX_FIRST_MARGIN 4096

struct fusion {
    struct fsp_fuser *fuser;
    const struct fsp_store *store;
    struct fsp_piece head;
};

void fsp_stats_move(farspan_decoder_stats *to, farspan_decoder_stats *from)
{
    to->shots += from->shots;
    to->parts += from->parts;
    to->fusions += from->fusions;
    to->cross_node_fusions += from->cross_node_fusions;
    to->cross_node_bytes += from->cross_node_bytes;
    to->cross_node_gets += from->cross_node_gets;
    to->events += from->events;
    to->reopened_events += from->reopened_events;
    *from = (farspan_decoder_stats){0};
}

void fsp_fuser_release(struct fsp_fuser *fuser)
{
    fsp_solver_release(&fuser->solver);
    fsp_walker_release(&fuser->walker);
    free(fuser->writer.loose.at);
    free(fuser->writer.pairs.at);
    free(fuser->writer.groups.at);
    free(fuser->writer.index.at);
}

fsp_ref fsp_solve_part(struct fsp_fuser *fuser, struct fsp_store *store, struct fsp_range range, const uint8_t *bits,
                       bool all_events)
{
    fsp_solver_start_part(&fuser->solver, range, bits, all_events);
    fuser->stats.parts++;
    fuser->stats.events += fuser->solver.seeds.count;
    struct fsp_piece head = {.range = range, .matched = fsp_solver_run(&fuser->solver)};
    return fsp_piece_write(&fuser->writer, &fuser->solver, head, store);
}

/* What is read leaves the mask, and comes back when the fusion's own piece is written. */
static void read_pair(void *context, struct fsp_edge pair)
{
    struct fusion *fusion = context;
    fsp_solver_cover(&fusion->fuser->solver, (struct fsp_range){pair.low, pair.high + 1});
    fusion->head.mask ^= fsp_solver_add_pair(&fusion->fuser->solver, pair);
}

static void read_group(void *context, const struct fsp_group *group)
{
    struct fusion *fusion = context;
    fsp_group_reopen(group, &fusion->fuser->solver);
    fusion->head.mask ^= group->mask;
}

static void read_range(struct fusion *fusion, struct fsp_range wanted)
{
    struct fsp_solver *solver = &fusion->fuser->solver;
    const struct fsp_visitor visitor = {read_pair, read_group, fusion};
    fsp_solver_cover(solver, wanted);
    for (int side = 0; side < 2; side++)
        fsp_walk(&fusion->fuser->walker, fusion->store, fusion->head.children[side], wanted, fusion->head.reopened,
                 &visitor);
    solver->known = fusion->head.reopened = wanted;
}

/* Each step adds a share of what is known, so that growth of any reach takes few of them. */
static void widen(void *context, struct fsp_range wanted)
{
    struct fusion *fusion = context;
    struct fsp_range known = fusion->head.reopened;
    struct fsp_range padded = fsp_range_pad(wanted, (known.high - known.low) / 4, fusion->head.range);
    read_range(fusion, (struct fsp_range){wanted.low < known.low ? padded.low : known.low,
                                          wanted.high > known.high ? padded.high : known.high});
}

/* Lists both children's loose ends in the writer. */
static void read_loose_ends(struct fusion *fusion, const struct fsp_piece *const pieces[2])
{
    struct fsp_fuser *fuser = fusion->fuser;
    fuser->writer.loose.count = 0;
    for (int side = 0; side < 2; side++) {
        const struct fsp_loose_end *loose =
            fsp_store_read(&fuser->walker.reader, fusion->store, fusion->head.children[side], sizeof(struct fsp_piece),
                           pieces[side]->loose_count * sizeof *loose);
        for (uint32_t k = 0; k < pieces[side]->loose_count; k++)
            *FSP_PUSH(fuser->writer.loose) = loose[k];
    }
}

/* The range around the events that are matched to the cut, or an empty one. */
static struct fsp_range freed_events(const struct fsp_piece_writer *writer, struct fsp_range range)
{
    struct fsp_range freed = {UINT32_MAX, 0};
    for (size_t k = 0; k < writer->loose.count; k++) {
        struct fsp_loose_end loose = writer->loose.at[k];
        if (fsp_range_holds(range, loose.far))
            freed = fsp_range_hull(freed, (struct fsp_range){loose.position, loose.position + 1});
    }
    return freed;
}

/* A loose end that was read is written again with its group, if it is still loose. Others are carried over. */
static void drop_loose_ends_read(struct fsp_piece_writer *writer, const struct fsp_ground *ground)
{
    size_t kept = 0;
    for (size_t k = 0; k < writer->loose.count; k++) {
        uint32_t position = writer->loose.at[k].position;
        if (!fsp_range_holds(ground->range, position) || !fsp_ground_taken(ground, position))
            writer->loose.at[kept++] = writer->loose.at[k];
    }
    writer->loose.count = kept;
}

fsp_ref fsp_fuse(struct fsp_fuser *fuser, struct fsp_store *store, fsp_ref left, fsp_ref right)
{
    if (left == FSP_NO_PIECE || right == FSP_NO_PIECE)
        return left == FSP_NO_PIECE ? right : left;
    struct fsp_solver *solver = &fuser->solver;
    fsp_store_forget(&fuser->walker.reader);
    fuser->walker.reader.moved = fuser->walker.reader.gets = 0;
    const struct fsp_piece *const pieces[2] = {fsp_store_piece(&fuser->walker.reader, store, left),
                                               fsp_store_piece(&fuser->walker.reader, store, right)};
    struct fusion fusion = {fuser, store,
                            .head = {.children = {left, right},
                                     .weight = pieces[0]->weight + pieces[1]->weight,
                                     .mask = pieces[0]->mask ^ pieces[1]->mask,
                                     .range = {pieces[0]->range.low, pieces[1]->range.high},
                                     .cut = pieces[1]->range.low,
                                     .matched = pieces[0]->matched && pieces[1]->matched}};
    read_loose_ends(&fusion, pieces);
    struct fsp_range range = fusion.head.range, freed = freed_events(&fuser->writer, range);
    if (fusion.head.matched && freed.low < freed.high) {
        freed = fsp_range_pad(freed, FSP_MIN(solver->terrain.graph->reach, MAX_FIRST_MARGIN), range);
        fsp_solver_start_empty(solver, range, freed);
        solver->widen = widen;
        solver->widen_context = &fusion;
        read_range(&fusion, freed);
        fusion.head.matched = fsp_solver_run(solver);
        solver->widen_context = NULL;
        drop_loose_ends_read(&fuser->writer, &solver->ground);
    } else {
        fsp_solver_start_empty(solver, (struct fsp_range){0, 0}, (struct fsp_range){0, 0});
    }

    fuser->stats.fusions++;
    for (size_t k = 1; k < solver->regions.count; k++)
        fuser->stats.reopened_events += solver->regions.at[k].touched;
    fuser->stats.cross_node_bytes += fuser->walker.reader.moved;
    fuser->stats.cross_node_gets += fuser->walker.reader.gets;
    return fsp_piece_write(&fuser->writer, solver, fusion.head, store);
}
