/* Teams: the sets of ranks that collectives run on. */
#ifndef FARSPAN_TEAM_H
#define FARSPAN_TEAM_H

#include <farspan/status.h>

FARSPAN_BEGIN_DECLS

typedef struct farspan_team farspan_team;

/** Every rank of the job, and the ranks of this node, in the order of their ranks. The library owns both handles.
 *  They are never NULL, and usable while the process is initialised. Thread-safe. */
FARSPAN_API farspan_team *farspan_team_world(void);
FARSPAN_API farspan_team *farspan_team_node(void);

/** This rank's place in `team`, and the number of its members; -1 if `team` is not usable. Thread-safe. */
FARSPAN_API int farspan_team_rank(const farspan_team *team);
FARSPAN_API int farspan_team_size(const farspan_team *team);

FARSPAN_END_DECLS
#endif
