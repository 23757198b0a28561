/* What is sorted: rows of a key and perhaps a value, kept in two arrays. A key's *code* is an unsigned number in the
 * order wanted, and the same for keys that are equal. Codes are computed when needed, so keys keep their bits. */
#ifndef FSP_ARRAY_SORT_ROWS_H
#define FSP_ARRAY_SORT_ROWS_H

#include "array/array.h"

/* X(name, unsigned type of the key's size, bits of infinity or 0 for an integer) */
#define FSP_KEY_KINDS(X)                                                                                               \
    X(INT8, uint8_t, 0)                                                                                                \
    X(INT16, uint16_t, 0)                                                                                              \
    X(INT32, uint32_t, 0)                                                                                              \
    X(INT64, uint64_t, 0) X(FLOAT, uint32_t, UINT64_C(0x7f800000)) X(DOUBLE, uint64_t, UINT64_C(0x7ff0000000000000))

#define FSP_KEY_ENUMERATOR(name, U, infinity) FSP_KEY_##name,
enum fsp_key_kind { FSP_KEY_KINDS(FSP_KEY_ENUMERATOR) };

struct fsp_row_format {
    enum fsp_key_kind kind;
    size_t key_size, value_size;
    uint64_t flip; /* The bits to invert: an integer's sign, and all for a descending order. */
};

/* Without values, `values` is `keys`, so that it can be advanced by nothing. */
struct fsp_rows {
    char *keys, *values;
};

/* False if the elements of `keys` cannot be sorted. */
bool fsp_row_format_of(const farspan_array *keys, size_t value_size, bool descending, struct fsp_row_format *format);

static inline uint64_t fsp_code_of(uint64_t bits, size_t size, uint64_t infinity, uint64_t flip)
{
    if (!infinity)
        return bits ^ flip;
    uint64_t sign = UINT64_C(1) << (8 * size - 1), magnitude = bits & (sign - 1);
    uint64_t negative = 0 - (bits >> (8 * size - 1)), nan = 0 - (uint64_t)(magnitude > infinity);
    return (((sign + ((magnitude ^ negative) - negative)) ^ flip) | nan) & (sign | (sign - 1));
}

void fsp_rows_codes(const struct fsp_row_format *format, const char *keys, size_t count, uint64_t *codes);

static inline uint64_t fsp_row_code(const struct fsp_row_format *format, struct fsp_rows rows, size_t row)
{
    uint64_t code;
    fsp_rows_codes(format, rows.keys + row * format->key_size, 1, &code);
    return code;
}

static inline struct fsp_rows fsp_rows_from(const struct fsp_row_format *format, struct fsp_rows rows, size_t row)
{
    return (struct fsp_rows){rows.keys + row * format->key_size, rows.values + row * format->value_size};
}

static inline void fsp_rows_copy(const struct fsp_row_format *format, struct fsp_rows dest, struct fsp_rows src,
                                 size_t count)
{
    memcpy(dest.keys, src.keys, count * format->key_size);
    if (format->value_size)
        memcpy(dest.values, src.values, count * format->value_size);
}

/* Row `places[i]` of `dest` gets row i of `src`. */
void fsp_rows_scatter(const struct fsp_row_format *format, struct fsp_rows dest, struct fsp_rows src,
                      const uint64_t *places, size_t count);

/* Row i of `dest` gets the row of `src` that the low 32 bits of `places[i]` name. */
void fsp_rows_gather(const struct fsp_row_format *format, struct fsp_rows dest, struct fsp_rows src,
                     const uint64_t *places, size_t count);

#endif
