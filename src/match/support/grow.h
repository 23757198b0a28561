/* The memory of growable arrays: FSP_VEC's, which return a failure, and FSP_ARRAY's, which raise it. */
#ifndef FSP_MATCH_GROW_H
#define FSP_MATCH_GROW_H

#include <stddef.h>

#include "farspan/status.h"

struct fsp_growth {
    size_t item_size;
    size_t kept, wanted, most; /* Items: to carry over, to have room for at least, and never to have room beyond. */
    size_t alignment;          /* Or 0 for malloc()'s, with which a large array grows without being copied. */
};

/* Returns larger memory in place of `old`, or NULL after wording FARSPAN_ERR_NOMEM; `old` is then as it was. */
void *fsp_grow(void *old, size_t *capacity, struct fsp_growth growth);

/* Fails with FARSPAN_ERR_NOMEM. */
farspan_status fsp_out_of_memory(size_t count, size_t item_size);

#endif
