/* What hybrid.c shares with its kernel. */
#ifndef HYBRID_H
#define HYBRID_H

#include <farspan.h>

enum { THROWS = 1 << 20, TOTALS = 13 };

struct game {
    unsigned long long counts[TOTALS];
    unsigned char throws[THROWS]; /* Each is the total of two dice. */
};

FARSPAN_BEGIN_DECLS

/* A farspan_launch_fn that adds the throws of a game in device memory to its counts. */
int count_on_gpu(void *game, void *stream);

FARSPAN_END_DECLS
#endif
