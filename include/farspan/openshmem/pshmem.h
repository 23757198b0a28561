/* OpenSHMEM's profiling interface: every routine again, with a p before its name. No routine calls another by either
 * name, so a profiler sees each of the program's calls once. */
#ifndef FARSPAN_PSHMEM_H
#define FARSPAN_PSHMEM_H

#include "shmem.h"

#define FARSPAN_SHMEM_ROUTINE(Result, name, ...) FARSPAN_API Result p##name(__VA_ARGS__);
#include "shmem/routines.h"
#undef FARSPAN_SHMEM_ROUTINE

#endif
