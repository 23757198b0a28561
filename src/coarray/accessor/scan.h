/* Whether an accessor may run on a neighbour's coarray here. Nothing says which components it follows, and one that
 * points at the neighbour's private memory would silently reach this image's. So every word that could be a pointer
 * must lead to a component in the neighbour's local heap, of which the same holds. */
#ifndef FSP_COARRAY_SCAN_H
#define FSP_COARRAY_SCAN_H

#include <stdbool.h>
#include <stddef.h>

/* False also if there is so much to read that asking the neighbour is quicker. */
bool fsp_caf_pointers_are_shared(int rank, const void *mapped, size_t size);

#endif
