/* Teams: ordered sets of ranks, for collectives and messages. A member's place in a team is its rank there.
 * The queries are local and thread-safe. Making and destroying a team follow the rules of farspan/collective.h. */
#ifndef FARSPAN_TEAM_H
#define FARSPAN_TEAM_H

#include <farspan/status.h>

#include <stdbool.h>

FARSPAN_BEGIN_DECLS

/** In place of a rank: any. */
#define FARSPAN_ANY_RANK (-1)

/** In place of a colour: join no team. */
#define FARSPAN_NO_COLOR (-1)

typedef struct farspan_team farspan_team;

/** Every rank of the job; the ranks of this node; and this rank alone. The library owns these handles. They are never
 *  NULL, and usable while the process is initialised. */
FARSPAN_API farspan_team *farspan_team_world(void);
FARSPAN_API farspan_team *farspan_team_node(void);
FARSPAN_API farspan_team *farspan_team_self(void);

/** This member's place in `team`, and the number of its members; -1 if `team` is not usable. */
FARSPAN_API int farspan_team_rank(const farspan_team *team);
FARSPAN_API int farspan_team_size(const farspan_team *team);

/** The job's rank of the member `rank`, or -1. In a team of threads it is the index of the member's first handle. */
FARSPAN_API int farspan_team_member(const farspan_team *team, int rank);

/** The root is member 0. These give farspan_team_member() of it, and say whether it is the caller. */
FARSPAN_API int farspan_team_root(const farspan_team *team);
FARSPAN_API bool farspan_team_is_root(const farspan_team *team);

/** The place in `to` of the member `rank` of `from`; -1 if it has none. */
FARSPAN_API int farspan_team_translate(const farspan_team *from, int rank, const farspan_team *to);

/** Makes a team of each `color`, from 0 up, ordered by `key` and then by rank in `parent`. A member that passes
 *  FARSPAN_NO_COLOR gets NULL. The three splits are collective over `parent`, which the new teams may outlive. */
FARSPAN_API farspan_status farspan_team_split(farspan_team *parent, int color, int key, farspan_team **team);

/** Makes a team of the `size` members `start`, `start + stride` and so on. The others get NULL. `stride` may be
 *  negative. Fails with FARSPAN_ERR_RANK if that leaves `parent`. */
FARSPAN_API farspan_status farspan_team_split_strided(farspan_team *parent, int start, int stride, int size,
                                                      farspan_team **team);

/** Lays `parent` out in rows of `width`, of which the last may be short, and gives each member its row and column. */
FARSPAN_API farspan_status farspan_team_split_2d(farspan_team *parent, int width, farspan_team **row,
                                                 farspan_team **column);

/** Makes a team of the `count` members of `parent` that `ranks` lists, in that order. Collective over those alone,
 *  which must pass the same list: a bad one fails at once, and different ones wait for each other. */
FARSPAN_API farspan_status farspan_team_create(farspan_team *parent, const int *ranks, int count, farspan_team **team);

/** Makes a team of `count` threads of this process, and gives a handle for each to use. It needs no job, and no
 * launcher. It has collectives, messages and splits, but no heap or windows. One thread calls this. */
FARSPAN_API farspan_status farspan_team_create_threads(int count, farspan_team **handles);

/** Frees this member's handle, which may be NULL, and waits for nobody. Every member does so. The team's windows,
 * arrays, requests and buffered messages stay usable, and keep it alive until they end. The last farspan_finalize()
 * frees the teams of ranks that are left. */
FARSPAN_API farspan_status farspan_team_destroy(farspan_team *team);

FARSPAN_END_DECLS
#endif
