/* The inner loops that depend on an array's type, for memory that the host reaches. */
#ifndef FSP_ARRAY_KERNELS_H
#define FSP_ARRAY_KERNELS_H

#include "array/array.h"

/* Scans `count` elements onward from `*carry`, and updates that. `out` may be `in`. */
typedef void fsp_scan_fn(void *out, const void *in, size_t count, void *carry, bool exclusive);

/* A slot is NULL where the type has no such operation. */
struct fsp_kernels {
    fsp_scan_fn *scan[FARSPAN_MAX + 1]; /* By operation. */
    /* Adds the elements to `*sum`. Only for floats and doubles. */
    void (*sum)(const void *elements, size_t count, void *sum);
    /* Adds the products to `*sum`. */
    void (*dot)(const void *a, const void *b, size_t count, void *sum);
    /* Adds `values[i]` to `cells[offsets[i]]`. */
    void (*add_at)(void *cells, const uint64_t *offsets, const void *values, size_t count);
    /* How many elements are less than `*value`, equal to it, or greater: those that `wanted` lists. */
    size_t (*count)(const void *elements, size_t count, const void *value, unsigned wanted);
    /* The first place of the least or greatest of at least one element. */
    size_t (*extreme)(const void *elements, size_t count, bool greatest);
    void (*to_double)(double *out, const void *elements, size_t count);
    /* Integers only. Negative ones wrap round, past any array's size. */
    void (*to_index)(uint64_t *out, const void *elements, size_t count);
};

enum { FSP_LESS = 1, FSP_EQUAL = 2, FSP_GREATER = 4 };

/* Never NULL, even for records. */
const struct fsp_kernels *fsp_kernels_of(const farspan_array *array);

/* Room for one element of any farspan_type. */
union fsp_value {
    long double _Complex widest;
    farspan_located_i64 located_i64;
    farspan_located_f64 located_f64;
};

/* The value that `op`, which applies to `type`, leaves others unchanged by. */
union fsp_value fsp_identity(farspan_type type, farspan_op op);

#endif
