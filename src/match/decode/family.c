/* The tree of fusions between ranks: first within each node, then between the nodes' first ranks. */
#include <stdlib.h>

#include "farspan/env.h"
#include "match/decode/decoder.h"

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
