/* From the solver's regions to records, and back. */
#include "match/fusion/piece.h"

#include <string.h>

#include "match/fusion/store.h"

static uint32_t end_position(const struct fsp_solver *solver, uint32_t end)
{
    return end >= FSP_TO_WALL ? end : solver->cells.at[solver->regions.at[end].cell].position;
}

static struct fsp_range event_extent(const struct fsp_solver *solver, uint32_t event, struct fsp_range extent)
{
    const struct fsp_cell *cells = solver->cells.at;
    const struct fsp_region *region = &solver->regions.at[event];
    for (uint32_t cell = region->cell; cell; cell = cells[cell].next)
        if (cell == region->cell || cells[cell].distance < region->radius)
            extent = fsp_range_hull(extent, (struct fsp_range){cells[cell].position, cells[cell].position + 1});
    return extent;
}

/* The tops are in the solver's scratch, here and below. */
static void write_lone_events(const struct fsp_solver *solver, struct fsp_group *group, struct fsp_lone_event *saved)
{
    for (uint32_t k = 0; k < group->top_count; k++) {
        uint32_t event = solver->scratch.at[k];
        struct fsp_link match = solver->regions.at[event].match;
        saved[k] =
            (struct fsp_lone_event){solver->regions.at[event].radius, end_position(solver, event),
                                    match.to == FSP_TO_WALL ? (uint32_t)match.mask : end_position(solver, match.to)};
        group->extent = event_extent(solver, event, group->extent);
    }
}

static void write_regions(struct fsp_solver *solver, struct fsp_group *group, struct fsp_saved_region *saved)
{
    const struct fsp_region *regions = solver->regions.at;
    for (size_t k = 0; k < solver->scratch.count; k++, saved++) {
        const struct fsp_region *region = &regions[solver->scratch.at[k]];
        struct fsp_link link = {end_position(solver, region->match.from), end_position(solver, region->match.to),
                                region->match.mask};
        *saved = (struct fsp_saved_region){region->radius, link, .first_child = (uint32_t)solver->scratch.count};
        if (!region->child) {
            saved->position = end_position(solver, solver->scratch.at[k]);
            saved->mate = end_position(solver, region->mate);
            group->extent = event_extent(solver, solver->scratch.at[k], group->extent);
            continue;
        }
        for (uint32_t child = region->child; saved->child_count == 0 || child != region->child; saved->child_count++) {
            *FSP_PUSH(solver->scratch) = child;
            child = regions[child].sibling;
        }
    }
}

static const struct fsp_group *write_group(struct fsp_piece_writer *writer, struct fsp_solver *solver, uint32_t top)
{
    const struct fsp_region *regions = solver->regions.at;
    struct fsp_link match = regions[top].match;
    struct fsp_group group = {.mask = fsp_solver_pair_off(solver, top), .extent = {UINT32_MAX, 0}, .top_count = 1};
    size_t events = regions[top].size;
    solver->scratch.count = 0;
    *FSP_PUSH(solver->scratch) = top;
    if (fsp_link_joins_events(match)) {
        uint32_t mate = *FSP_PUSH(solver->scratch) = fsp_solver_top(solver, match.to);
        group.mask ^= fsp_solver_pair_off(solver, mate);
        group.top_count++;
        events += regions[mate].size;
    } else if (match.to == FSP_TO_WALL) {
        *FSP_PUSH(writer->loose) = (struct fsp_loose_end){end_position(solver, match.from), (uint32_t)match.mask};
    }

    FSP_RESERVE(writer->groups,
                writer->groups.count + (sizeof group + 2 * events * sizeof(struct fsp_saved_region)) / 8);
    struct fsp_group *written = (void *)(writer->groups.at + writer->groups.count);
    if (events == group.top_count)
        write_lone_events(solver, &group, (void *)(written + 1));
    else
        write_regions(solver, &group, (void *)(written + 1));
    group.region_count = (uint32_t)solver->scratch.count;
    *written = group;
    writer->groups.count += fsp_group_words(written);
    return written;
}

/* Leaves in each bucket's index entry the number of pairs up to its last. A part's seeds ascend. */
static void write_pairs(struct fsp_piece_writer *writer, const struct fsp_seeds *seeds, struct fsp_piece *head)
{
    FSP_RESERVE(writer->pairs, (size_t)seeds->count + 1);
    struct fsp_edge *pairs = writer->pairs.at;
    const uint32_t *position = seeds->position, *partner = seeds->partner;
    uint32_t count = 0;
    for (uint32_t seed = 1, last = seeds->count; seed <= last; seed++) {
        uint32_t other = partner[seed];
        pairs[count] = (struct fsp_edge){position[seed], position[other]};
        count += other >= seed;
    }
    struct fsp_piece piece = *head;
    for (uint32_t k = 0; k < count; k++) {
        piece.extent = fsp_range_hull(piece.extent, (struct fsp_range){pairs[k].low, pairs[k].high + 1});
        piece.widest = FSP_MAX(piece.widest, pairs[k].high + 1 - pairs[k].low);
        writer->index.at[fsp_piece_bucket(&piece, pairs[k].low)].pair = k + 1;
    }
    piece.pair_count = count;
    *head = piece;
}

/* Leaves in each bucket's index entry the words that its groups take. */
static void write_groups(struct fsp_piece_writer *writer, struct fsp_solver *solver, struct fsp_piece *head)
{
    for (uint32_t top = 1; top < solver->regions.count; top++) {
        const struct fsp_region *region = &solver->regions.at[top];
        if (region->parent || !region->size ||
            (fsp_link_joins_events(region->match) && fsp_solver_top(solver, region->match.to) < top))
            continue;
        const struct fsp_group *group = write_group(writer, solver, top);
        head->mask ^= group->mask;
        head->extent = fsp_range_hull(head->extent, group->extent);
        head->widest = FSP_MAX(head->widest, group->extent.high - group->extent.low);
        writer->index.at[fsp_piece_bucket(head, group->extent.low)].word += (uint32_t)fsp_group_words(group);
    }
    if (writer->groups.count > UINT32_MAX)
        fsp_raise(farspan_fail(FARSPAN_ERR_LIMIT, "decode: one part's solution takes more than 32 GiB"));
}

static void find_bucket_starts(struct fsp_bucket *index, size_t entries)
{
    struct fsp_bucket start = {0, 0};
    for (size_t k = 0; k < entries; k++) {
        struct fsp_bucket own = index[k];
        index[k] = start;
        start = (struct fsp_bucket){FSP_MAX(start.pair, own.pair), start.word + own.word};
    }
}

static void copy_out(struct fsp_piece_writer *writer, const struct fsp_piece *head, uint8_t *out)
{
    memcpy(out, head, sizeof *head);
    if (head->loose_count > 0)
        memcpy(out + sizeof *head, writer->loose.at, head->loose_count * sizeof *writer->loose.at);
    memcpy(out + fsp_piece_index_at(head), writer->index.at, (head->bucket_count + 1) * sizeof *writer->index.at);
    if (head->pair_count > 0)
        memcpy(out + fsp_piece_pairs_at(head), writer->pairs.at, head->pair_count * sizeof *writer->pairs.at);
    for (size_t word = 0, words; word < writer->groups.count; word += words) {
        const struct fsp_group *group = (const void *)(writer->groups.at + word);
        uint32_t *next = &writer->index.at[fsp_piece_bucket(head, group->extent.low)].word;
        words = fsp_group_words(group);
        memcpy(out + fsp_piece_groups_at(head) + 8 * (size_t)*next, group, 8 * words);
        *next += (uint32_t)words;
    }
}

fsp_ref fsp_piece_write(struct fsp_piece_writer *writer, struct fsp_solver *solver, struct fsp_piece head,
                        struct fsp_store *store)
{
    bool part = head.children[0] == FSP_NO_PIECE;
    head.bucket_count = part ? (head.range.high - head.range.low) / FSP_BUCKET_POSITIONS + 1 : 1;
    head.extent = (struct fsp_range){UINT32_MAX, 0};
    size_t entries = (size_t)head.bucket_count + 1;
    FSP_RESERVE(writer->index, entries);
    memset(writer->index.at, 0, entries * sizeof *writer->index.at);
    writer->groups.count = 0;
    if (part)
        writer->loose.count = 0;
    if (head.matched) {
        head.weight += solver->weight;
        head.mask ^= solver->mask;
        write_pairs(writer, &solver->seeds, &head);
        write_groups(writer, solver, &head);
        head.loose_count = (uint32_t)writer->loose.count;
    }
    find_bucket_starts(writer->index.at, entries);
    fsp_ref ref;
    copy_out(writer, &head, fsp_store_claim(store, fsp_piece_groups_at(&head) + 8 * writer->groups.count, &ref));
    return ref;
}

const struct fsp_saved_region *fsp_group_regions(const struct fsp_group *group, struct fsp_saved_region room[2])
{
    if (group->region_count > group->top_count)
        return (const void *)(group + 1);
    const struct fsp_lone_event *lone = (const void *)(group + 1);
    for (uint32_t k = 0; k < group->top_count; k++) {
        struct fsp_link link = {lone[k].position, lone[k].end, group->mask};
        if (group->top_count == 1 && link.to != FSP_TO_BOUNDARY)
            link = (struct fsp_link){link.from, FSP_TO_WALL, link.to};
        room[k] = (struct fsp_saved_region){lone[k].radius, link, .position = link.from, .mate = link.to};
    }
    return room;
}

static uint32_t end_event(const struct fsp_solver *solver, uint32_t end)
{
    if (end >= FSP_TO_WALL)
        return end;
    return solver->cells.at[*fsp_ground_occupant(&solver->ground, end) & ~FSP_CELL_FLAG].event;
}

void fsp_group_reopen(const struct fsp_group *group, struct fsp_solver *solver)
{
    struct fsp_saved_region room[2];
    const struct fsp_saved_region *saved = fsp_group_regions(group, room);
    fsp_solver_cover(solver, group->extent);
    solver->scratch.count = 0;
    FSP_RESERVE(solver->scratch, group->region_count);
    uint32_t *made = solver->scratch.at;
    for (uint32_t k = group->region_count; k-- > 0;) {
        if (saved[k].child_count == 0) {
            uint32_t row = fsp_terrain_row(&solver->terrain, saved[k].position);
            fsp_ground_take(&solver->ground, saved[k].position, 0);
            made[k] = fsp_solver_add_event(solver, saved[k].position, row, saved[k].radius);
            solver->regions.at[made[k]].terminal = group->top_count == 1;
            continue;
        }
        const uint32_t *children = made + saved[k].first_child;
        for (uint32_t c = 0; c < saved[k].child_count; c++)
            solver->regions.at[children[c]].sibling = children[c + 1 < saved[k].child_count ? c + 1 : 0];
        made[k] = fsp_solver_add_blossom(solver, children[0], saved[k].radius);
    }
    for (uint32_t k = 0; k < group->region_count; k++)
        solver->regions.at[made[k]].match = (struct fsp_link){end_event(solver, saved[k].link.from),
                                                              end_event(solver, saved[k].link.to), saved[k].link.mask};

    uint32_t tops[2] = {made[0], made[group->top_count - 1]};
    struct fsp_link *match = &solver->regions.at[tops[0]].match;
    if (match->to == FSP_TO_WALL && fsp_range_holds(solver->walls, (uint32_t)match->mask)) {
        match->to = FSP_UNMATCHED;
        *FSP_PUSH(solver->roots) = match->from;
    }
    fsp_solver_refill(solver, tops[0]);
    if (tops[1] != tops[0])
        fsp_solver_refill(solver, tops[1]);
}
