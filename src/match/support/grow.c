#include "match/support/grow.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "match/support/numbers.h"

farspan_status fsp_out_of_memory(size_t count, size_t item_size)
{
    return farspan_fail(FARSPAN_ERR_NOMEM, "out of memory: the decoder needs a table of %zu bytes",
                        (size_t)fsp_multiply_saturating(count, item_size));
}

static void *move(void *old, size_t kept_bytes, size_t bytes, size_t alignment)
{
    if (alignment == 0)
        return realloc(old, bytes);
    void *moved = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    if (!moved)
        return NULL;
    if (kept_bytes > 0)
        memcpy(moved, old, kept_bytes);
    free(old);
    return moved;
}

void *fsp_grow(void *old, size_t *capacity, struct fsp_growth growth)
{
    size_t size = growth.item_size, most = FSP_MIN(growth.most, SIZE_MAX / 4 / size);
    size_t count = FSP_MAX(growth.wanted, FSP_MIN(2 * *capacity + 16, most));
    void *grown = count <= most ? move(old, growth.kept * size, count * size, growth.alignment) : NULL;
    if (grown)
        *capacity = count;
    else
        fsp_out_of_memory(count, size);
    return grown;
}
