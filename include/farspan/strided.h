/* Transfers of regular sections: blocks of `block` bytes, repeated along up to FARSPAN_MAX_DIMS dimensions.
 * The two pointers name the first block on each side. Otherwise these are as farspan_put() and farspan_get(). */
#ifndef FARSPAN_STRIDED_H
#define FARSPAN_STRIDED_H

#include <farspan/status.h>

#include <stddef.h>

FARSPAN_BEGIN_DECLS

#define FARSPAN_MAX_DIMS 16

/** One dimension. The first in a list varies fastest. Strides are in bytes, and may be negative or 0. */
typedef struct {
    size_t count;
    ptrdiff_t dest_stride, src_stride;
} farspan_dim;

/** farspan_put() and farspan_get() for the section that the `ndims` entries of `dims` describe. */
FARSPAN_API farspan_status farspan_put_strided(int rank, void *dest, const void *src, size_t block, int ndims,
                                               const farspan_dim *dims);
FARSPAN_API farspan_status farspan_get_strided(int rank, void *dest, const void *src, size_t block, int ndims,
                                               const farspan_dim *dims);

/** The same between two places that loads and stores reach. Needs no job. */
FARSPAN_API farspan_status farspan_copy_strided(void *dest, const void *src, size_t block, int ndims,
                                                const farspan_dim *dims);

FARSPAN_END_DECLS
#endif
