/* NUMA domains, straight from the kernel: hwloc would cost every rank more than the rest of its start-up. */
#ifndef FSP_BASE_NUMA_H
#define FSP_BASE_NUMA_H

#include <stdbool.h>
#include <stddef.h>

/* `root` is "", or a test's folder with sys/. */

/* The one domain that holds every CPU of this thread, or -1 if they are in several. */
int fsp_numa_home(const char *root);

/* Whether the machine has more than one domain with memory. */
bool fsp_numa_is_split(const char *root);

/* Asks that a range's pages come from `domain` or, if that is -1, from all in turn. It is advice, and may do nothing.
 */
void fsp_numa_place(void *start, size_t size, int domain);

#endif
