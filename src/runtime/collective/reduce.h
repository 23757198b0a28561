/* What the blocking and the non-blocking reductions share. */
#ifndef FSP_RUNTIME_COLLECTIVE_REDUCE_H
#define FSP_RUNTIME_COLLECTIVE_REDUCE_H

#include "runtime/collective/round.h"

/* Checks the operator and the buffers. `receives` says whether this member needs `receive`. */
farspan_status fsp_check_reduction(const farspan_team *team, const char *call, const void *send, const void *receive,
                                   bool receives, size_t count, const farspan_operator *op);

/* move.c */
farspan_status fsp_check_root(const farspan_team *team, const char *call, int root);
farspan_status fsp_check_memory(const farspan_team *team, const char *call, const void *buffer, size_t count,
                                size_t size);

#endif
