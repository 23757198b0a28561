/* Making memory that the program already has symmetric, such as its global variables.
 *
 *     for (int i = 0; farspan_program_data(i, &base, &size); i++)
 *         farspan_segment_expose(base, size);        early, before any thread starts
 *     farspan_init();
 *     for (int i = 0; farspan_program_data(i, &base, &size); i++)
 *         farspan_segment_register(base, size);
 */
#ifndef FARSPAN_SEGMENT_H
#define FARSPAN_SEGMENT_H

#include <farspan/status.h>

#include <stdbool.h>
#include <stddef.h>

FARSPAN_BEGIN_DECLS

#define FARSPAN_MAX_SEGMENTS 16

/** Gives the executable's writable data and bss: range `index`, from 0, or false past the last. Most programs have one.
 *  Local and thread-safe, and needs no job. */
FARSPAN_API bool farspan_program_data(int index, void **base, size_t *size);

/** Moves the pages that hold the range into memory that the ranks of a node can map, at the same address and with the
 *  same content, for the life of the process. A forked child gets a private copy. Local, and needs no job.
 *  The pages must be private, writable and never unmapped, and no other thread may write them during the call.
 *  Exposing a range again does nothing. Fails with FARSPAN_ERR_ARG, _LIMIT or _SYSTEM, and then changes nothing. */
FARSPAN_API farspan_status farspan_segment_expose(void *base, size_t size);

/** Makes the range symmetric until the last farspan_finalize(), up to the least size that any rank gives. Collective
 *  over the world team. Neighbours reach it by loads and stores if it was exposed, and otherwise as they reach another
 *  node's. Fails with FARSPAN_ERR_ARG or _LIMIT. */
FARSPAN_API farspan_status farspan_segment_register(void *base, size_t size);

/** Whether the `len` bytes at `address` are in the heap or in a registered range. Local and thread-safe. */
FARSPAN_API bool farspan_is_symmetric(const void *address, size_t len);

FARSPAN_END_DECLS
#endif
