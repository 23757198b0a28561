#include "match/decode/family.h"

#include <stdlib.h>

#include "farspan/env.h"
#include "farspan/match/solution.h"

size_t farspan_part_worker(size_t part, size_t parts, size_t workers)
{
    return parts == 0 ? 0 : (size_t)((uint64_t)part * workers / parts);
}

/* A binary tree over `count` ranks, in which each takes in the one `step` after it for step = 1, 2, 4... Level k uses
 * inbox first_inbox + k. Returns false if the rank at `index` has a parent among them. */
static bool climb(struct fsp_family *family, const int *ranks, int count, int index, int first_inbox)
{
    for (int64_t step = 1, inbox = first_inbox; step < count; step *= 2, inbox++) {
        if (index % (2 * step) != 0) {
            family->parent = ranks[index - step];
            family->inbox = (int)inbox;
            return false;
        }
        if (index + step < count)
            family->children[family->child_count++] = (struct fsp_child){ranks[index + step], (int)inbox};
    }
    return true;
}

/* In climb()'s tree, two ranks meet at the step of the highest bit in which they differ. */
struct fsp_joint fsp_family_joint(uint64_t first, uint64_t end, uint64_t parts, uint64_t ranks)
{
    uint64_t low = farspan_part_worker(first, parts, ranks), high = farspan_part_worker(end - 1, parts, ranks);
    if (low == high)
        return (struct fsp_joint){low, first + (end - first + 1) / 2};
    uint64_t step = UINT64_C(1) << (63 - __builtin_clzll(low ^ high)), child = high - high % step;
    return (struct fsp_joint){child - step, fsp_first_part(child, parts, ranks)};
}

int fsp_family_find(struct fsp_family *family)
{
    int size = farspan_size(), node = farspan_node_of(farspan_rank()), levels = 0;
    while ((INT64_C(1) << levels) < size)
        levels++;
    int *neighbours = calloc(2 * (size_t)size, sizeof *neighbours);
    if (!neighbours)
        return -1;
    int *leaders = neighbours + size, neighbour_count = 0, leader_count = 0;
    *family = (struct fsp_family){.ranks = size, .place = farspan_node_rank(), .parent = -1};
    for (int rank = 0; rank < size; rank++) {
        int its_node = farspan_node_of(rank);
        family->place += its_node < node;
        if (its_node == node)
            neighbours[neighbour_count++] = rank;
        if (its_node == leader_count)
            leaders[leader_count++] = rank;
    }
    if (climb(family, neighbours, neighbour_count, farspan_node_rank(), 0))
        climb(family, leaders, leader_count, node, levels);
    free(neighbours);
    return 2 * levels;
}
