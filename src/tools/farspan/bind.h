/* Which CPUs each rank may use. bind_hwloc.c or bind_none.c provides it. */
#ifndef FSP_TOOLS_BIND_H
#define FSP_TOOLS_BIND_H

#include "base/system.h"

#include <farspan/status.h>

/* For `farspan info`. */
const char *fsp_bind_method(void);

/* Fills in one zeroed mask a rank; a mask that stays empty means no binding. With `cpus_per_rank` 0, each rank gets an
 * equal share of the allowed cores if there are enough. Otherwise it gets that many CPUs, on cores of its own if there
 * are enough, and shared with other ranks if there are too few CPUs. */
farspan_status fsp_bind_plan(int ranks, int cpus_per_rank, struct fsp_cpu_mask *masks);

#endif
