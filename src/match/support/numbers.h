/* Comparisons, and arithmetic that stops at UINT64_MAX. */
#ifndef FSP_MATCH_NUMBERS_H
#define FSP_MATCH_NUMBERS_H

#include <stdint.h>

#define FSP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FSP_MAX(a, b) ((a) > (b) ? (a) : (b))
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
