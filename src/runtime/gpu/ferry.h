/* Long messages with device memory at either end. They match like any other, and then pass in pieces, through two
 * pinned slots at each such end. The receiver asks for a piece, is told where it lies, and gets it. Meanwhile the
 * sender's stream brings the next piece down, and the receiver's takes the last one up. Deliveries drive all of it. */
#ifndef FSP_RUNTIME_GPU_FERRY_H
#define FSP_RUNTIME_GPU_FERRY_H

#include "base/packet.h"
#include "runtime/message/request.h"

/* Makes one end, for `len` bytes on `device`, once the default stream there is idle. It goes into the message's route,
 * and a send names it in place of its buffer. */
farspan_status fsp_ferry_open(const char *call, bool sends, int device, void *buffer, size_t len,
                              struct fsp_ferry **ferry);

/* Once its request is done: waits for the copies, frees it, and gives their outcome. */
farspan_status fsp_ferry_close(struct fsp_ferry *ferry);

/* Where a message lies at its sender. */
struct fsp_origin {
    uint64_t address;
    bool ferried; /* The address is that of a ferry. */
    bool remote;  /* It is another process's. */
};

/* Brings `len` bytes, at least 1, to a matched receive, and then finishes its `completion`. */
void fsp_ferry_accept(farspan_request *request, struct fsp_origin origin, size_t len);

/* Takes the packets of FSP_PACKET_DEVICE whose detail is not 0. */
void fsp_ferry_deliver(const struct fsp_packet *header, const void *payload);

#endif
