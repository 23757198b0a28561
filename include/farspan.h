/* Farspan: the processes of a job read and write each other's memory. This header includes the whole runtime.
 *
 * Every call that can fail returns a farspan_status and leaves a message for farspan_last_error(). Outputs are written
 * only on success. A call that needs the job fails with FARSPAN_ERR_NOT_INITIALIZED before farspan_init(). */
#ifndef FARSPAN_H
#define FARSPAN_H

#include <farspan/atomic.h>
#include <farspan/collective.h>
#include <farspan/env.h>
#include <farspan/executor.h>
#include <farspan/heap.h>
#include <farspan/rma.h>
#include <farspan/shared.h>
#include <farspan/signal.h>
#include <farspan/status.h>
#include <farspan/task.h>
#include <farspan/team.h>

#endif
