#ifndef FSP_TOOLS_BIND_HWLOC_H
#define FSP_TOOLS_BIND_HWLOC_H

#include "bind.h"

#include <hwloc.h>

/* fsp_bind_plan() on a topology that holds only the allowed CPUs. */
farspan_status fsp_bind_plan_on(hwloc_topology_t topology, int ranks, int cpus_per_rank, struct fsp_cpu_mask *masks);

#endif
