/* Requests: operations that have been started, by a call whose name ends in _start, and finish later.
 *
 * They make progress while the rank computes. The call that finds a request finished frees it, sets the handle to NULL
 * and returns the operation's status. A NULL handle counts as finished. Any thread may finish a request, but only one
 * may use it at a time. `info` may always be NULL. After the last farspan_finalize(), a request of the job is only
 * freed, with FARSPAN_ERR_NOT_INITIALIZED. */
#ifndef FARSPAN_REQUEST_H
#define FARSPAN_REQUEST_H

#include <farspan/status.h>

#include <stdbool.h>
#include <stddef.h>

FARSPAN_BEGIN_DECLS

typedef struct farspan_request farspan_request;

/** What a receive, a probe or an active call found. It is written after FARSPAN_ERR_TRUNCATED too. */
typedef struct {
    int source; /**< -1 for any other request, and for a cancelled receive. */
    int tag;
    size_t length; /**< As it was sent. */
} farspan_message_info;

/** Says whether the request has finished, without waiting. `*finished` is written even if the operation failed. */
FARSPAN_API farspan_status farspan_request_test(farspan_request **request, bool *finished, farspan_message_info *info);

/** Waits until the request has finished. */
FARSPAN_API farspan_status farspan_request_wait(farspan_request **request, farspan_message_info *info);

/** Waits for one of the requests that are not NULL. `*index` says which, even if it failed, or is `count` if none. */
FARSPAN_API farspan_status farspan_request_wait_any(farspan_request **requests, size_t count, size_t *index,
                                                    farspan_message_info *info);

/** Waits for every request, even if some fail, and returns the first failure. `infos` has `count` entries. */
FARSPAN_API farspan_status farspan_request_wait_all(farspan_request **requests, size_t count,
                                                    farspan_message_info *infos);

/** Withdraws a receive that no message has matched yet. Either way the request must still be finished. */
FARSPAN_API farspan_status farspan_request_cancel(farspan_request *request, bool *cancelled);

FARSPAN_END_DECLS
#endif
