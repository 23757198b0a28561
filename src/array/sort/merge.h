#ifndef FSP_ARRAY_SORT_MERGE_H
#define FSP_ARRAY_SORT_MERGE_H

#include "array/sort/rows.h"
#include "array/work.h"

/* Merges the sorted rows of `src` before `middle` with those from there up to `count`. The former win ties. */
void fsp_merge(const struct fsp_row_format *format, farspan_executor *executor, struct fsp_rows dest,
               struct fsp_rows src, size_t middle, size_t count);

#endif
