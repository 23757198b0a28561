/* The types and operations of reductions and atomics. All calls are local and thread-safe, and need no job. */
#ifndef FARSPAN_OPERATOR_H
#define FARSPAN_OPERATOR_H

#include <farspan/status.h>

#include <stddef.h>
#include <stdint.h>

FARSPAN_BEGIN_DECLS

typedef enum {
    FARSPAN_I8,
    FARSPAN_I16,
    FARSPAN_I32,
    FARSPAN_I64,
    FARSPAN_U8,
    FARSPAN_U16,
    FARSPAN_U32,
    FARSPAN_U64,
    FARSPAN_F32,
    FARSPAN_F64,
    FARSPAN_LONG_DOUBLE,
    FARSPAN_COMPLEX_F32,
    FARSPAN_COMPLEX_F64,
    FARSPAN_COMPLEX_LONG_DOUBLE,
    FARSPAN_LOCATED_I64, /**< farspan_located_i64 */
    FARSPAN_LOCATED_F64  /**< farspan_located_f64 */
} farspan_type;

/** A value and where it is. FARSPAN_MIN and FARSPAN_MAX compare the values, and keep the lower index on a tie. */
typedef struct {
    int64_t value, index;
} farspan_located_i64;

typedef struct {
    double value;
    int64_t index;
} farspan_located_f64;

typedef enum {
    FARSPAN_SUM, /**< These two are for integers, which wrap round, reals and complex numbers. */
    FARSPAN_PRODUCT,
    FARSPAN_MIN, /**< These two are for all but complex numbers. A NaN loses to any number. */
    FARSPAN_MAX,
    FARSPAN_AND, /**< These six are for integers. The logical ones give 0 or 1. */
    FARSPAN_OR,
    FARSPAN_XOR,
    FARSPAN_LOGICAL_AND,
    FARSPAN_LOGICAL_OR,
    FARSPAN_LOGICAL_XOR,
    FARSPAN_REPLACE, /**< Keeps the later value. */
    FARSPAN_NO_OP    /**< Keeps the earlier value. */
} farspan_op;

/** An operation of the user's own. It must be associative, and need not commute. */
typedef struct {
    size_t size; /**< Of one element, which is plain bytes aligned to at most 16. */
    /** Sets `values[i]` to `values[i]` combined with `next[i]`, for each i below `count`. The two never overlap. */
    void (*combine)(void *context, void *values, const void *next, size_t count);
    void *context;
} farspan_operator;

/** The size of one element; 0 if `type` is no farspan_type. */
FARSPAN_API size_t farspan_type_size(farspan_type type);

/** Gives a standard operation as an operator. Fails with FARSPAN_ERR_ARG if `op` does not apply to `type`. */
FARSPAN_API farspan_status farspan_operator_of(farspan_type type, farspan_op op, farspan_operator *result);

FARSPAN_END_DECLS
#endif
