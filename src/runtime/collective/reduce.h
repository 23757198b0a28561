/* What the reductions share: the blocking ones, the non-blocking ones and the scans. */
#ifndef FSP_RUNTIME_COLLECTIVE_REDUCE_H
#define FSP_RUNTIME_COLLECTIVE_REDUCE_H

#include "runtime/collective/round.h"

/* Checks the operator and the buffers. `receives` says whether this member needs `receive`. */
farspan_status fsp_check_reduction(const farspan_team *team, const char *call, const void *send, const void *receive,
                                   bool receives, size_t count, const farspan_operator *op);

struct fsp_reduction {
    farspan_team *team;
    struct fsp_call call;
    const void *send;
    void *receive; /* NULL if this member wants no result. */
    size_t count;
    const farspan_operator *op;
    bool commutes;
};

/* Allocates so many copies of the vector, unless that is 0. */
farspan_status fsp_reduction_allocate(const struct fsp_reduction *reduction, size_t vectors, char **memory);

/* scan.c. The arguments have been checked. */
farspan_status fsp_scan(const struct fsp_reduction *scan, bool exclusive);

/* move.c */
farspan_status fsp_check_root(const farspan_team *team, const char *call, int root);
farspan_status fsp_check_memory(const farspan_team *team, const char *call, const void *buffer, size_t count,
                                size_t size);

#endif
