/* Roles, for jobs whose ranks do different things. A role is a named set of ranks that every rank knows, member or not.
 * A rank may have several, and a role may be empty. A member's *index* is its place among them, in the order of ranks.
 * Only registration is collective; the other calls are thread-safe. */
#ifndef FARSPAN_ROLE_H
#define FARSPAN_ROLE_H

#include <farspan/message.h>

FARSPAN_BEGIN_DECLS

typedef struct farspan_role farspan_role;

typedef enum {
    FARSPAN_ROLE_FIRST,        /**< The first `count` ranks. */
    FARSPAN_ROLE_LAST,         /**< The last rank. */
    FARSPAN_ROLE_RANGE,        /**< `count` ranks from `first`. */
    FARSPAN_ROLE_ONE_PER_NODE, /**< The lowest rank of each node. */
    FARSPAN_ROLE_PREDICATE,    /**< Each rank on which `predicate` returns true. It is asked about itself only. */
    FARSPAN_ROLE_PROGRAM,      /**< The ranks whose farspan_program() is `program`. */
    FARSPAN_ROLE_REST          /**< The ranks that have no role yet. */
} farspan_role_kind;

/** Who has a role, such as `{.kind = FARSPAN_ROLE_FIRST, .count = 2}`. */
typedef struct {
    farspan_role_kind kind;
    int first, count, program;
    bool (*predicate)(void *context, int rank);
    void *context;
} farspan_role_rule;

/** Registers a role until the last farspan_finalize(). Collective over the world team, with the same name and rule.
 *  `role` may be NULL. Fails with FARSPAN_ERR_ARG (an empty or used name), _RANK (past the job's) or _MISMATCH. */
FARSPAN_API farspan_status farspan_role_register(const char *name, const farspan_role_rule *rule, farspan_role **role);

/** The role of that name, or NULL. The queries below take NULL as an empty role. */
FARSPAN_API farspan_role *farspan_role_find(const char *name);

/** The name that the role was registered with. */
FARSPAN_API const char *farspan_role_name(const farspan_role *role);

/** Whether this rank has the role. */
FARSPAN_API bool farspan_role_is_mine(const farspan_role *role);

/** The team of the members, which the library owns; NULL on other ranks. */
FARSPAN_API farspan_team *farspan_role_team(const farspan_role *role);

/** The number of members, and their ranks by index. */
FARSPAN_API int farspan_role_size(const farspan_role *role);
FARSPAN_API const int *farspan_role_members(const farspan_role *role);

/** From an index to a rank of the job, and back; -1 if there is none. */
FARSPAN_API int farspan_role_rank(const farspan_role *role, int index);
FARSPAN_API int farspan_role_index(const farspan_role *role, int rank);

/** A standard send from any rank to the member `index` of `to`. Only farspan_role_receive() can take it. */
FARSPAN_API farspan_status farspan_role_send(const farspan_role *to, int index, int tag, const void *buffer,
                                             size_t len);

/** Receives from the member `index` of `from`, or with FARSPAN_ANY_RANK from any member. `info->source` is an index. */
FARSPAN_API farspan_status farspan_role_receive(const farspan_role *from, int index, int tag, void *buffer,
                                                size_t capacity, farspan_message_info *info);

FARSPAN_END_DECLS
#endif
