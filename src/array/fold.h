/* What reductions and scans share: a value for each range of a rank's elements, computed on the executor and combined
 * in a fixed order. */
#ifndef FSP_ARRAY_FOLD_H
#define FSP_ARRAY_FOLD_H

#include "array/entry.h"
#include "array/kernels.h"
#include "array/work.h"

struct fsp_fold {
    farspan_operator op;
    const void *identity;
    bool commutes;
    void (*kernel)(const void *elements, size_t count, void *value); /* Or NULL, to use `op`. */
    union fsp_value standard_identity; /* Where `identity` may point: do not copy the struct. */
};

/* Entry checks that set up `fold` for the elements of `array`. */
bool fsp_fold_standard(struct fsp_entry *entry, const farspan_array *array, farspan_op op, struct fsp_fold *fold);
bool fsp_fold_custom(struct fsp_entry *entry, const farspan_array *array, const farspan_operator *op,
                     const void *identity, struct fsp_fold *fold);

/* Folds `count` contiguous elements into `value`. */
void fsp_fold_run(const struct fsp_fold *fold, void *value, const void *elements, size_t count);

/* Folds the indices from `begin` up to `end` into `value`. */
typedef void fsp_partial_fn(void *context, size_t begin, size_t end, void *value);

/* Range r is the indices from r * grain on. Two more values follow those of the ranges, for the caller's use. */
struct fsp_partials {
    const struct fsp_fold *fold;
    size_t count, grain, ranges, stride;
    char *values; /* For free(). */
};

/* For `count` elements of `element` bytes. Treats `status` as fsp_work_allocate() does. */
struct fsp_partials fsp_partials_create(const char *call, const struct fsp_fold *fold, size_t count, size_t element,
                                        farspan_status *status);

static inline char *fsp_partial(const struct fsp_partials *partials, size_t range)
{
    return partials->values + range * partials->stride;
}

/* Computes each range's value, and returns their combination, which is the first spare value. */
void *fsp_partials_compute(const struct fsp_partials *partials, farspan_executor *executor, fsp_partial_fn *compute,
                           void *context);

/* The same for a fold of contiguous elements. */
void *fsp_partials_fold(const struct fsp_partials *partials, farspan_executor *executor, const void *elements);

#endif
