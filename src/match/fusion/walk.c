#include "match/fusion/walk.h"

#include <stdlib.h>

static bool stands(const struct fsp_walker *walker, struct fsp_range extent, struct fsp_range wanted)
{
    if (!fsp_ranges_meet(extent, wanted))
        return false;
    for (size_t k = 0; k < walker->current.count; k++)
        if (fsp_ranges_meet(extent, walker->current.at[k]))
            return false;
    return true;
}

static size_t first_pair_from(const struct fsp_edge *pairs, size_t count, uint32_t position)
{
    size_t first = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool before = pairs[first + half].low < position;
        first += before ? count - half : 0;
        count = half;
    }
    return first;
}

static void visit_piece(const struct fsp_walker *walker, const struct fsp_piece *piece, struct fsp_range wanted,
                        uint32_t reach, const struct fsp_visitor *visitor)
{
    const struct fsp_edge *pairs = fsp_piece_pairs(piece);
    size_t first = 0, end = piece->pair_count;
    if (piece->children[0] == FSP_NO_PIECE) {
        first = wanted.low > reach ? first_pair_from(pairs, end, wanted.low - reach) : 0;
        end = wanted.high < piece->range.high ? first_pair_from(pairs, end, wanted.high) : end;
    }
    for (size_t k = first; k < end; k++)
        if (stands(walker, (struct fsp_range){pairs[k].low, pairs[k].high + 1}, wanted))
            visitor->pair(visitor->context, pairs[k]);

    const void *stop = (const uint8_t *)piece + piece->bytes;
    for (const struct fsp_group *group = (const void *)(pairs + piece->pair_count); (const void *)group < stop;
         group = (const void *)(fsp_group_regions(group) + group->region_count))
        if (stands(walker, group->extent, wanted))
            visitor->group(visitor->context, group);
}

/* A child inherits only the replaced ranges that lie in it, so the lists stay short however deep the tree is. */
static void push_child(struct fsp_walker *walker, fsp_ref child, struct fsp_range range)
{
    size_t before = walker->replaced.count;
    for (size_t k = 0; k < walker->current.count; k++)
        if (fsp_ranges_meet(walker->current.at[k], range))
            *FSP_PUSH(walker->replaced) = walker->current.at[k];
    *FSP_PUSH(walker->steps) = (struct fsp_walk_step){child, walker->replaced.count - before};
}

void fsp_walk(struct fsp_walker *walker, const struct fsp_store *store, fsp_ref root, struct fsp_range wanted,
              struct fsp_range seen, uint32_t reach, const struct fsp_visitor *visitor)
{
    walker->steps.count = walker->replaced.count = walker->current.count = 0;
    *FSP_PUSH(walker->current) = seen;
    push_child(walker, root, (struct fsp_range){0, UINT32_MAX});
    while (walker->steps.count > 0) {
        struct fsp_walk_step step = walker->steps.at[--walker->steps.count];
        walker->current.count = 0;
        while (walker->current.count < step.replaced_count)
            *FSP_PUSH(walker->current) = walker->replaced.at[--walker->replaced.count];
        const struct fsp_piece *piece = fsp_store_read(&walker->reader, store, step.ref);
        if (fsp_ranges_meet(piece->extent, wanted))
            visit_piece(walker, piece, wanted, reach, visitor);
        if (piece->children[0] == FSP_NO_PIECE)
            continue;
        *FSP_PUSH(walker->current) = piece->reopened;
        struct fsp_range halves[2] = {{piece->range.low, piece->cut}, {piece->cut, piece->range.high}};
        for (int side = 1; side >= 0; side--) {
            struct fsp_range half = halves[side];
            bool replaced = piece->reopened.low <= half.low && half.high <= piece->reopened.high;
            if (!replaced && fsp_ranges_meet(half, wanted))
                push_child(walker, piece->children[side], half);
        }
    }
}

void fsp_walker_release(struct fsp_walker *walker)
{
    fsp_store_forget(&walker->reader);
    free(walker->reader.fetched.at);
    free(walker->steps.at);
    free(walker->replaced.at);
    free(walker->current.at);
}
