/* The commands. Every rank calls them, but only rank 0's outcome counts. */
#ifndef FSP_TOOLS_MATCH_COMMANDS_H
#define FSP_TOOLS_MATCH_COMMANDS_H

#include "options.h"

/* `*unmatched` tells whether a shot had no solution. */
farspan_status command_decode(const struct options *options, bool *unmatched);
farspan_status command_draw(const struct options *options, bool *unmatched);

#endif
