/* A host that loses its power or its network closes no connection, and launchers wait minutes for it, or for ever. So
 * once a second each node's lowest rank sends a packet to the next node's, which ends the job if they stop coming. */
#ifndef FSP_RUNTIME_CLUSTER_PULSE_H
#define FSP_RUNTIME_CLUSTER_PULSE_H

#include "base/packet.h"

#include <stddef.h>

/* A node's other ranks pass -1 for both. They end if its lowest aborts, which a launcher that is cut off may not see
 * to. */
void fsp_pulse_start(int previous, int next);
void fsp_pulse_stop(void);

void fsp_deliver_pulse(const struct fsp_packet *header, const void *payload, size_t len);

#endif
