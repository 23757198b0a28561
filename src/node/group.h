/* The memory through which the members of a team on one node do their collectives: see runtime/collective/round.h.
 * It starts as zero, aligned to FSP_LINE. Each member has a cell and a stage of either parity. */
#ifndef FSP_NODE_GROUP_H
#define FSP_NODE_GROUP_H

#include "base/common.h"
#include "base/event.h"

#include <stdalign.h>

#define FSP_CELL_DATA ((size_t)480)
#define FSP_STAGE_SIZE (128 * FSP_KIB)

/* What a member says as it enters a collective. Members that agree have the same bits here. */
struct fsp_note {
    uint64_t args[3];
    uint16_t call;
    uint16_t status;
    _Atomic uint32_t round; /* In a cell, the latest round of its parity that the member has entered. */
};

/* A round's stamp, its note and the first 32 bytes of data share a cache line. */
struct fsp_cell {
    alignas(FSP_LINE) struct fsp_note note;
    char data[FSP_CELL_DATA];
};

struct fsp_group_memory {
    alignas(
        FSP_LINE) _Atomic uint64_t arrived; /* For many members: their number, and the sum of their notes' hashes. */
    alignas(FSP_LINE) _Atomic uint64_t released; /* Twice the last complete round, plus 1 if its notes differed. */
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
