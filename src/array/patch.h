/* One-sided transfers of patches and of ranges of flat indices, whose bounds the caller has checked. */
#ifndef FSP_ARRAY_PATCH_H
#define FSP_ARRAY_PATCH_H

#include "array/array.h"

struct fsp_patch {
    size_t start[FSP_DIMS], shape[FSP_DIMS];
    char *buffer;
    ptrdiff_t strides[FSP_DIMS]; /* The buffer's, in elements. */
};

enum fsp_direction { FSP_GET, FSP_PUT };

/* What one rank holds of a patch, or some of that. `section` runs in the direction of the transfer. */
struct fsp_piece {
    int rank;
    size_t offset;
    char *buffer;
    struct fsp_section section;
};

typedef farspan_status fsp_piece_fn(void *context, const farspan_array *array, const struct fsp_piece *piece);

/* Visits the pieces of a patch. Their number depends on the grid, not on the patch's size. Those of a replicated array
 * are the caller's for a get, and everyone's for a put. */
farspan_status fsp_patch_visit(const farspan_array *array, const struct fsp_patch *patch, enum fsp_direction direction,
                               fsp_piece_fn *visit, void *context);

/* Both are complete on return. */
farspan_status fsp_patch_move(const farspan_array *array, const struct fsp_patch *patch, enum fsp_direction direction);

/* With `fortran`, indices are flattened with the first varying fastest. */
farspan_status fsp_flat_move(const farspan_array *array, struct fsp_range range, bool fortran, void *buffer,
                             enum fsp_direction direction);

#endif
