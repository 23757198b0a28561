/* One dimension of an array: which of the ranks along it holds each index. A rank's place along it is its coordinate.
 */
#ifndef FSP_ARRAY_AXIS_H
#define FSP_ARRAY_AXIS_H

#include "base/common.h"

#include <stdbool.h>

struct fsp_axis {
    size_t extent, ranks;
    size_t cycle;           /* The indices dealt at a time, or 0 for one stretch a rank. Always 0 on one rank. */
    size_t share, leftover; /* The extent divided by the ranks, and the remainder. */
    size_t halo;
    bool periodic;
};

/* Indices that one rank holds at consecutive local indices: `repeats` stretches of `length`, `period` apart. */
struct fsp_segment {
    size_t coordinate, local, first, length, repeats, period;
};

static inline struct fsp_axis fsp_axis_of(size_t extent, size_t ranks, size_t cycle)
{
    return (struct fsp_axis){.extent = extent,
                             .ranks = ranks,
                             .cycle = ranks > 1 ? fsp_min(cycle, extent) : 0,
                             .share = extent / ranks,
                             .leftover = extent % ranks};
}

/* How many indices a rank holds. */
static inline size_t fsp_axis_length(const struct fsp_axis *axis, size_t coordinate)
{
    if (!axis->cycle)
        return axis->share + (coordinate < axis->leftover);
    size_t blocks = axis->extent / axis->cycle, last = blocks % axis->ranks;
    return (blocks / axis->ranks + (coordinate < last)) * axis->cycle +
           (coordinate == last ? axis->extent % axis->cycle : 0);
}

static inline size_t fsp_axis_global(const struct fsp_axis *axis, size_t coordinate, size_t local)
{
    if (!axis->cycle)
        return coordinate * axis->share + fsp_min(coordinate, axis->leftover) + local;
    return (local / axis->cycle * axis->ranks + coordinate) * axis->cycle + local % axis->cycle;
}

/* The coordinate that holds `index`, which is below the extent. */
static inline size_t fsp_axis_locate(const struct fsp_axis *axis, size_t index, size_t *local)
{
    if (axis->cycle) {
        size_t block = index / axis->cycle;
        *local = block / axis->ranks * axis->cycle + index % axis->cycle;
        return block % axis->ranks;
    }
    /* Without a branch, which random indices would mispredict. */
    size_t shorter = index >= axis->leftover * (axis->share + 1);
    size_t length = axis->share + 1 - shorter, padded = index - shorter * axis->leftover;
    *local = padded % length;
    return padded / length;
}

/* Cuts the indices from `begin` up to `end` into segments, at most two more than there are ranks, and gives the
 * `number`th of them. False past the last. */
bool fsp_axis_segment(const struct fsp_axis *axis, size_t begin, size_t end, size_t number,
                      struct fsp_segment *segment);

#endif
