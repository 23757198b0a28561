#ifndef FSP_MATCH_SORT_H
#define FSP_MATCH_SORT_H

#include <stdlib.h>

/* qsort() that accepts an empty array, and takes one pass over a sorted one. */
static inline void fsp_sort_items(void *items, size_t count, size_t item_size,
                                  int (*compare)(const void *, const void *))
{
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_size, bytes + i * item_size) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}

#endif
