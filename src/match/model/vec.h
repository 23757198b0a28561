/* Growable arrays and checked arithmetic, for the code that reads models and builds graphs. */
#ifndef FSP_MATCH_VEC_H
#define FSP_MATCH_VEC_H

#include <stddef.h>
#include <stdint.h>

#include "farspan/status.h"

/* Passes a failure up. For functions whose allocations all belong to a structure that a caller frees. */
#define FSP_TRY(call)                                                                                                  \
    do {                                                                                                               \
        farspan_status tried = (call);                                                                                 \
        if (tried != FARSPAN_OK)                                                                                       \
            return tried;                                                                                              \
    } while (0)

#define FSP_NONE UINT32_MAX

/* All zero is empty; free `data` when done. Indices always fit in 32 bits, and FSP_NONE is never one. */
#define FSP_VEC(T)                                                                                                     \
    struct {                                                                                                           \
        T *data;                                                                                                       \
        size_t count, capacity;                                                                                        \
    }

/* Both yield FARSPAN_OK or FARSPAN_ERR_NOMEM. */
#define FSP_VEC_RESERVE(vec, extra)                                                                                    \
    ((vec).count + (extra) <= (vec).capacity                                                                           \
         ? FARSPAN_OK                                                                                                  \
         : fsp_vec_grow(&(vec).data, &(vec).capacity, (vec).count + (extra), sizeof *(vec).data))
#define FSP_VEC_PUSH(vec, ...)                                                                                         \
    (FSP_VEC_RESERVE(vec, 1) != FARSPAN_OK ? FARSPAN_ERR_NOMEM                                                         \
                                           : ((vec).data[(vec).count] = (__VA_ARGS__), (vec).count++, FARSPAN_OK))

/* Points `pointer` at `count` zeroed items. Yields FARSPAN_OK or FARSPAN_ERR_NOMEM. */
#define FSP_ALLOCATE(pointer, count) fsp_vec_allocate(&(pointer), (count), sizeof *(pointer))

farspan_status fsp_vec_grow(void *pointer_address, size_t *capacity, size_t needed, size_t item_size);
farspan_status fsp_vec_allocate(void *pointer_address, size_t count, size_t item_size);
farspan_status fsp_vec_exhausted(size_t bytes);

/* qsort() that accepts an empty array, and takes one pass over a sorted one. */
void fsp_vec_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

#define FSP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t fsp_add_saturating(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t fsp_multiply_saturating(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

#endif
