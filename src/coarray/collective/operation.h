/* The operations of CO_SUM, CO_MIN, CO_MAX and CO_REDUCE that the runtime does not have. */
#ifndef FSP_COARRAY_OPERATION_H
#define FSP_COARRAY_OPERATION_H

#include "coarray/transfer/convert.h"

#include <farspan/operator.h>

struct fsp_caf_operation {
    struct fsp_caf_element element;
    farspan_op op;          /* For an intrinsic. */
    void (*function)(void); /* For CO_REDUCE. */
    int flags;              /* The compiler's, on how to call it. */
    void *result;           /* Room for one element. */
};

/* Both give an operator that refers to `operation`. */
farspan_status fsp_caf_intrinsic_operator(struct fsp_caf_operation *operation, farspan_operator *result);
farspan_status fsp_caf_user_operator(struct fsp_caf_operation *operation, farspan_operator *result);

#endif
