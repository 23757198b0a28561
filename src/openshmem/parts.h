/* The parts of the library that have state, as setup.c and each other see them. */
#ifndef FSP_OPENSHMEM_PARTS_H
#define FSP_OPENSHMEM_PARTS_H

#include "routine.h"

/* memory.c. Opening is collective, and takes the least `cap` of any PE. So is closing, while the runtime lives on. */
farspan_status fsp_shmem_memory_open(size_t cap);
void fsp_shmem_memory_close(void);

/* team.c. The runtime's team behind a handle that must be valid. */
farspan_team *fsp_shmem_team(const char *routine, shmem_team_t team);
void fsp_shmem_teams_close(void);

/* active_set.c. The team of an active set, which is collective over the set the first time. */
farspan_team *fsp_shmem_active_set(const char *routine, int start, int log_stride, int size);
void fsp_shmem_active_sets_close(void);

/* context.c */
void fsp_shmem_destroy_contexts_of(shmem_team_t team);
void fsp_shmem_contexts_close(void);

/* exit.c. Opening is collective. */
farspan_status fsp_shmem_exit_open(void);

/* hybrid.c. Fails with FARSPAN_ERR_UNSUPPORTED if the program uses an MPI that does not span the job. */
farspan_status fsp_shmem_check_mpi(void);

/* strided.c. The bytes that `count` blocks cover when they lie `stride` bytes apart from `first` on. */
struct fsp_span {
    const void *start;
    size_t len;
};
struct fsp_span fsp_shmem_span(const char *routine, const void *first, ptrdiff_t stride, size_t block, size_t count);

/* A stride in bytes, from one in elements. */
ptrdiff_t fsp_shmem_stride(const char *routine, ptrdiff_t stride, size_t size);

#endif
