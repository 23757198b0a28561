/* A stable sort of one rank's rows. */
#ifndef FSP_ARRAY_SORT_RADIX_H
#define FSP_ARRAY_SORT_RADIX_H

#include "array/sort/rows.h"
#include "array/work.h"

/* Memory for each worker, about 1 MiB. With it a sort cannot fail. */
struct fsp_radix_desk;

/* Makes one for each worker of `executor`, for free() to release. Treats `status` as fsp_work_allocate() does. */
struct fsp_radix_desk *fsp_radix_desks(const char *call, const farspan_executor *executor, farspan_status *status);

/* Sorts `rows` into `other` if `across`, and else in place. Both hold `count` rows, and both are overwritten. */
void fsp_radix_sort(const struct fsp_row_format *format, farspan_executor *executor, struct fsp_radix_desk *desks,
                    struct fsp_rows rows, struct fsp_rows other, size_t count, bool across);

#endif
