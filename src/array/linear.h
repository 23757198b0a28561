/* An array as a line: each rank has one range of flat indices, contiguous in memory, and the ranges follow the order of
 * ranks. Scans and sorts work on that. It is the rank's own part where the layout allows, and otherwise a copy. */
#ifndef FSP_ARRAY_LINEAR_H
#define FSP_ARRAY_LINEAR_H

#include "array/array.h"

struct fsp_line {
    const farspan_array *array;
    struct fsp_range range;
    char *data;
    bool copied;
};

/* The range that suits `array`. */
struct fsp_range fsp_line_range(const farspan_array *array, int rank);

/* Whether the caller's part is that line already. */
bool fsp_line_is_in_place(const farspan_array *array, struct fsp_range range);

/* Local. Does nothing if `*status` is a failure, and may set it. Either way the line can be closed. */
struct fsp_line fsp_line_open(const char *call, const farspan_array *array, struct fsp_range range,
                              farspan_status *status);

/* One-sided: from the array to the line, and back. Both do nothing if `status` is a failure, and return it. */
farspan_status fsp_line_read(const struct fsp_line *line, farspan_status status);
farspan_status fsp_line_write(const struct fsp_line *line, farspan_status status);

void fsp_line_close(struct fsp_line *line);

#endif
