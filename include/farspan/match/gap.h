/* The complementary gap of a shot: the weight of the lightest solution with any other prediction, less that of the
 * lightest solution. A small gap marks a shot that is likely to be a mistake, and 0 is a tie. */
#ifndef FARSPAN_MATCH_GAP_H
#define FARSPAN_MATCH_GAP_H

#include <stdint.h>

#include "farspan/match/decoder.h"

FARSPAN_BEGIN_DECLS

/** Read-only, so any number of threads may share one. */
typedef struct farspan_gap_finder farspan_gap_finder;

#define FARSPAN_GAP_INFINITE INT64_MAX /**< Every solution of the shot has the same prediction. */
#define FARSPAN_GAP_UNMATCHED (-1)     /**< The shot has no solution. */

/** A finder unrolls the graph, and holds a component once for each observable that its boundary edges can flip. This
 *  is the most detectors and edges that the graph, and those copies together, may have. */
#define FARSPAN_MAX_GAP_SIZE (UINT64_C(1) << 25)

/** Keeps no pointer to `graph`. Fails with FARSPAN_ERR_UNSUPPORTED if the graph has correlations, or if a cycle that
 *  avoids the boundary flips an observable, as on a torus: then the gap is not a matching problem. Also fails with
 *  FARSPAN_ERR_ARG, _LIMIT or _NOMEM. */
FARSPAN_API farspan_status farspan_gap_finder_create(const farspan_graph *graph, farspan_gap_finder **finder);

/** Frees `finder`, which may be NULL. */
FARSPAN_API void farspan_gap_finder_destroy(farspan_gap_finder *finder);

/** Writes the exact gap of each of the batch's shots, in the graph's integer scale, to `gaps`. The batch's own outputs
 *  are not used. `executor` shares out the shots; NULL is the calling thread alone. Never collective.
 *  Fails with FARSPAN_ERR_ARG or _NOMEM, or as the batch's reader does. */
FARSPAN_API farspan_status farspan_gap_finder_measure(const farspan_gap_finder *finder,
                                                      struct farspan_executor *executor, const farspan_batch *batch,
                                                      int64_t *gaps);

FARSPAN_END_DECLS
#endif
