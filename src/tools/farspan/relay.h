/* --tag-output: copies each rank's stdout and stderr to ours, whole lines at a time, each after its rank. It has a
 * thread of its own, so that a slow reader cannot keep the supervisor from ending the job. */
#ifndef FSP_TOOLS_RELAY_H
#define FSP_TOOLS_RELAY_H

#include <farspan/status.h>

struct fsp_relay;

farspan_status fsp_relay_create(int ranks, struct fsp_relay **relay);

/* Gives the close-on-exec descriptors to which `rank` writes its stdout and its stderr. The caller closes them. */
farspan_status fsp_relay_open(struct fsp_relay *relay, int rank, int ends[2]);

/* After the last fork(). */
farspan_status fsp_relay_start(struct fsp_relay *relay);

/* Waits until every writer has gone and all is copied, and frees `relay`. Fails with FARSPAN_ERR_IO if output was lost.
 */
farspan_status fsp_relay_finish(struct fsp_relay *relay);

#endif
