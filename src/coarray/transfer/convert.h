/* Intrinsic assignment between types, kinds and character lengths. */
#ifndef FSP_COARRAY_CONVERT_H
#define FSP_COARRAY_CONVERT_H

#include "coarray/gfortran.h"

#include <farspan/status.h>

struct fsp_caf_element {
    int type, kind;
    size_t size;
};

/* Whether assignment is a plain copy. */
static inline bool fsp_caf_same_element(struct fsp_caf_element a, struct fsp_caf_element b)
{
    return a.size == b.size && ((a.type == b.type && a.kind == b.kind) || a.type == GFC_DERIVED ||
                                b.type == GFC_DERIVED || a.type == GFC_CLASS || b.type == GFC_CLASS);
}

/* Assigns `count` contiguous elements, which must not overlap. */
farspan_status fsp_caf_convert(void *dest, struct fsp_caf_element to, const void *src, struct fsp_caf_element from,
                               size_t count);

#endif
