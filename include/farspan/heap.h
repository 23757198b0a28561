/* The symmetric heap. An allocation gives every rank a block of the same size, and an address in my block names the
 * same place in any other rank's. The addresses themselves differ from rank to rank, so store offsets, not pointers.
 *
 * Every call is collective over its team or the world, with the same arguments, includes a barrier, and succeeds or
 * fails on all ranks alike: with FARSPAN_ERR_NOMEM if the node has too little memory left, or FARSPAN_ERR_MISMATCH if
 * the ranks differ. The heap has no size to configure, and a page takes memory only once it is touched. */
#ifndef FARSPAN_HEAP_H
#define FARSPAN_HEAP_H

#include <farspan/team.h>

#include <stddef.h>

FARSPAN_BEGIN_DECLS

/** Every block starts on a multiple of this, so two blocks never share a cache line. */
#define FARSPAN_HEAP_ALIGNMENT 64

/** Allocates `size` bytes of unspecified content. A size of 0 gives NULL. */
FARSPAN_API farspan_status farspan_heap_alloc(size_t size, void **block);

/** Allocates `count` elements of `size` bytes. They are zero on every rank before the call returns on any. */
FARSPAN_API farspan_status farspan_heap_alloc_zeroed(size_t count, size_t size, void **block);

/** Allocates on a multiple of `alignment`, a power of two. Up to 1 GiB is possible, unless the heap is capped. */
FARSPAN_API farspan_status farspan_heap_alloc_aligned(size_t alignment, size_t size, void **block);

/** Resizes `block` and keeps its content, as realloc() does. `block` may be NULL; a size of 0 frees it and gives NULL.
 *  On failure `block` is untouched. */
FARSPAN_API farspan_status farspan_heap_realloc(void *block, size_t size, void **resized);

/** Frees `block`, which may be NULL, once every rank has called. Fails with FARSPAN_ERR_NOT_SYMMETRIC if it is not the
 *  start of a live block. */
FARSPAN_API farspan_status farspan_heap_free(void *block);

/** Allocates a block that is symmetric within `team`, and zero if asked. Only members may be named in accesses to it,
 *  by their ranks in the job. An `alignment` of 0 is the default. */
FARSPAN_API farspan_status farspan_team_alloc(farspan_team *team, size_t alignment, size_t size, bool zeroed,
                                              void **block);

/** Frees a block over the team that allocated it, or one of the same members. With FARSPAN_ERR_PEER_LOST it is kept. */
FARSPAN_API farspan_status farspan_team_free(farspan_team *team, void *block);

FARSPAN_END_DECLS
#endif
