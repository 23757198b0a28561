/* Regular sections: checking them. */
#ifndef FSP_RUNTIME_ONESIDED_STRIDED_H
#define FSP_RUNTIME_ONESIDED_STRIDED_H

#include "exec/strided.h"

#include <stdbool.h>

/* The bytes that one side of a section touches: `len` of them, from `lead` bytes before its first block. */
struct fsp_extent {
    size_t lead, len;
};

/* Checks a section and its local buffer, and gives the extent of its other side, which is the destination for a put. An
 * empty section has a `len` of 0. Fails with FARSPAN_ERR_ARG or _LIMIT. */
farspan_status fsp_measure_section(const char *call, bool put, const void *buffer, size_t block, int ndims,
                                   const farspan_dim *dims, struct fsp_extent *extent);

#endif
