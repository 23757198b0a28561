/* The memory through which the members of a team on one node do their collectives: see runtime/collective/round.h.
 * It starts as zero, aligned to FSP_LINE. Each member has a cell and a stage of either parity. */
#ifndef FSP_NODE_GROUP_H
#define FSP_NODE_GROUP_H

#include "base/common.h"
#include "base/event.h"

#include <stdalign.h>

#define FSP_CELL_DATA ((size_t)480)
#define FSP_STAGE_SIZE (128 * FSP_KIB)

struct fsp_cell {
    alignas(FSP_LINE) uint64_t args[3]; /* Of the member's call. */
    _Atomic uint32_t round; /* The latest of its parity that the member has entered. Only reports read it. */
    alignas(16) char data[FSP_CELL_DATA];
};

/* A member of a group of two says all that a short round needs in 16 bytes. */
struct fsp_word_pair {
    uint64_t data;          /* The start of its cell's. */
    _Atomic uint64_t stamp; /* The round's lowest 8 bits, under its call's hash. Accessed with seq_cst. */
};

struct fsp_group_memory {
    alignas(FSP_LINE) struct fsp_word_pair
        pair[2][2]; /* By member and parity: one cache line, which the two pass to and fro. */
    alignas(
        FSP_LINE) _Atomic uint64_t arrived; /* For many members: their number, and the sum of their calls' hashes. */
    alignas(FSP_LINE) _Atomic uint64_t released; /* Twice the last complete round, plus 1 if its calls differed. */
    alignas(FSP_LINE) struct fsp_event completed;
    _Atomic int detached;       /* Members that have destroyed the team. Added to with release, read with acquire. */
    struct fsp_cell cells[][2]; /* Then the stages. */
};

/* Proportional to `members`, so that one range can be cut among groups. */
static inline size_t fsp_group_memory_size(int members)
{
    return (size_t)members * (4 * FSP_KIB + 2 * FSP_STAGE_SIZE);
}

static inline char *fsp_group_stages(struct fsp_group_memory *memory, int members)
{
    return (char *)memory + (size_t)members * 4 * FSP_KIB;
}

#endif
