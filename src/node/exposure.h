/* Pages of the process that have been moved into a memfd of their own, in place, so that neighbours can map them. */
#ifndef FSP_NODE_EXPOSURE_H
#define FSP_NODE_EXPOSURE_H

#include <farspan/status.h>

#include <stdbool.h>
#include <stddef.h>

/* See farspan_segment_expose(). */
farspan_status fsp_expose(void *base, size_t size);

/* Finds the descriptor that holds all of a range, and the range's offset in it. */
bool fsp_find_exposed(const void *base, size_t size, int *fd, size_t *at);

/* Maps `size` bytes at `at` of the descriptor `fd` of the process `pid`; NULL if the system does not allow that. */
char *fsp_map_exposed(int pid, int fd, size_t at, size_t size);
void fsp_unmap_exposed(char *start, size_t size);

#endif
