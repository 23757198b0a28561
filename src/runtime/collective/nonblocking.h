/* Non-blocking collectives. Each is a series of messages, and goes on when any thread finds its endpoint stirred. */
#ifndef FSP_RUNTIME_COLLECTIVE_NONBLOCKING_H
#define FSP_RUNTIME_COLLECTIVE_NONBLOCKING_H

#include "runtime/message/request.h"

/* Returns whether any has gone on. */
bool fsp_advance_collectives(struct fsp_endpoint *endpoint);

/* fsp_request_abandon() for a collective's request. */
void fsp_collective_abandon(farspan_request *request, int lost);

#endif
