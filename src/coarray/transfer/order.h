/* An image sees its own accesses in program order, but between nodes a put is still under way when it returns. */
#ifndef FSP_COARRAY_ORDER_H
#define FSP_COARRAY_ORDER_H

#include <farspan/status.h>

#include <stdbool.h>
#include <stddef.h>

/* Call before an access to symmetric memory that is not mapped here. It completes earlier writes to the same bytes,
 * and remembers this one if `writing`. Thread-safe. */
farspan_status fsp_caf_order(int rank, const void *address, size_t size, bool writing);

/* Only remembers a write, for one that needs no waiting itself. */
void fsp_caf_note_write(int rank, const void *address, size_t size);

#endif
