/* Long doubles as keys. Their codes take two words, so their rows are sorted twice: by the low word, then the high. */
#ifndef FSP_ARRAY_SORT_WIDE_H
#define FSP_ARRAY_SORT_WIDE_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

/* The formats that are known: x87's, and IEEE's of 128 bits. */
#define FSP_SORTS_LONG_DOUBLES                                                                                         \
    (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && (LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113))

/* One word of the code (rows.h) of the long double at `key`, which need not be aligned. */
uint64_t fsp_wide_code(const char *key, bool descending, bool high);

#endif
