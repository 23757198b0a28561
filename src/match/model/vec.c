#include "match/model/vec.h"

#include <stdlib.h>
#include <string.h>

farspan_status fsp_vec_exhausted(size_t bytes)
{
    return farspan_fail(FARSPAN_ERR_NOMEM, "out of memory: the model or its graph needs a table of %zu bytes", bytes);
}

farspan_status fsp_vec_grow(void *pointer_address, size_t *capacity, size_t needed, size_t item_size)
{
    size_t wanted = needed + *capacity + 16;
    if (wanted >= FSP_NONE)
        wanted = FSP_NONE - 1;
    void *data;
    memcpy(&data, pointer_address, sizeof data);
    void *grown = needed <= wanted ? realloc(data, wanted * item_size) : NULL;
    if (!grown)
        return fsp_vec_exhausted(needed * item_size);
    memcpy(pointer_address, &grown, sizeof grown);
    *capacity = wanted;
    return FARSPAN_OK;
}

farspan_status fsp_vec_allocate(void *pointer_address, size_t count, size_t item_size)
{
    void *data = calloc(count ? count : 1, item_size);
    if (!data)
        return fsp_vec_exhausted(count * item_size);
    memcpy(pointer_address, &data, sizeof data);
    return FARSPAN_OK;
}

void fsp_vec_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_size, bytes + i * item_size) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}
