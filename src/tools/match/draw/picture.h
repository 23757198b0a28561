/* The SVG of one decoded shot. It holds no text from the user's files. */
#ifndef FSP_TOOLS_MATCH_DRAW_PICTURE_H
#define FSP_TOOLS_MATCH_DRAW_PICTURE_H

#include "layout.h"

#include <stdio.h>

struct picture {
    const farspan_graph *graph;
    const farspan_solution *solution;
    const uint64_t *events;
    size_t event_count;
    uint64_t shot; /* Its number, for the title. */
    size_t ranks;
    struct layout layout;
    FILE *file;
};

/* The caller checks `file` for a failed write. */
farspan_status picture_write(const struct picture *picture);

#endif
