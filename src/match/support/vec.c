#include "match/support/vec.h"

#include <stdlib.h>
#include <string.h>

farspan_status fsp_vec_grow(void *pointer_address, size_t *capacity, size_t needed, size_t item_size)
{
    void *data;
    memcpy(&data, pointer_address, sizeof data);
    data = fsp_grow(data, capacity, (struct fsp_growth){item_size, *capacity, needed, .most = FSP_NONE - 1});
    if (!data)
        return FARSPAN_ERR_NOMEM;
    memcpy(pointer_address, &data, sizeof data);
    return FARSPAN_OK;
}

farspan_status fsp_vec_allocate(void *pointer_address, size_t count, size_t item_size)
{
    void *data = calloc(count ? count : 1, item_size);
    if (!data)
        return fsp_out_of_memory(count, item_size);
    memcpy(pointer_address, &data, sizeof data);
    return FARSPAN_OK;
}
