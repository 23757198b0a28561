/* Shots that need farspan_decoder_solve(): for their edges, or because they have weights of their own. */
#ifndef FSP_PYTHON_SOLVE_H
#define FSP_PYTHON_SOLVE_H

#include "shots.h"

#include <farspan/executor.h>

/* Decodes `batch`, whose shot k has the farspan_reweight records from starts[k] up to starts[k + 1]. Called with the
 * GIL, which it releases. */
farspan_status decode_reweighted(graph_object *graph, struct shots *shots, farspan_executor *executor,
                                 const farspan_batch *batch, const Py_buffer *reweights, const Py_buffer *starts);

#endif
