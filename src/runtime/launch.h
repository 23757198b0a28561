/* Who started this process. */
#ifndef FSP_RUNTIME_LAUNCH_H
#define FSP_RUNTIME_LAUNCH_H

#include "node/node.h"

/* Whether the environment is that of a launcher's rank. */
bool fsp_launch_detected(void);

/* Finds our node, or makes one of a single rank. Once for a process: it removes the launcher's descriptor from the
 * environment, so that a program that this one starts is a job of its own. */
farspan_status fsp_launch_connect(struct fsp_node *node);

#endif
