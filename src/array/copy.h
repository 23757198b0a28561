/* Moving elements between layouts. The calls are collective, for members that have entered a call together. */
#ifndef FSP_ARRAY_COPY_H
#define FSP_ARRAY_COPY_H

#include "array/work.h"

/* Makes a temporary copy of `src` with the owners of `model` or, if that is NULL, in blocks. */
farspan_status fsp_array_clone(const char *call, farspan_executor *executor, const farspan_array *src,
                               const farspan_array *model, farspan_array **clone);

/* If `*operand` is not aligned with `model`, points it at such a copy, which `*temporary` gets for fsp_array_free(). */
farspan_status fsp_array_align(const char *call, farspan_executor *executor, const farspan_array **operand,
                               const farspan_array *model, farspan_array **temporary);

#endif
