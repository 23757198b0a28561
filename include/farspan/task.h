/* Tasks: pieces of work that are not known in advance, run by an executor and waited for as a group. */
#ifndef FARSPAN_TASK_H
#define FARSPAN_TASK_H

#include <farspan/executor.h>

FARSPAN_BEGIN_DECLS

typedef struct farspan_task_group farspan_task_group;

/** A task. `worker` is as in farspan/executor.h. To fail, return farspan_fail(). */
typedef farspan_status farspan_task_fn(void *context, int worker);

/** Makes an empty group. Thread-safe, and allowed within a task or a loop. */
FARSPAN_API farspan_status farspan_task_group_create(farspan_executor *executor, farspan_task_group **group);

/** Queues a task; it starts when a worker is free, at the latest in farspan_task_group_wait(). Thread-safe, and allowed
 *  within a task of the same group. The task sees everything written before this call. */
FARSPAN_API farspan_status farspan_task_group_spawn(farspan_task_group *group, farspan_task_fn *task, void *context);

/** Runs the group's tasks, as the caller's worker, until all have ended, those that they spawned included. Every task
 *  runs even if some fail; the caller gets the status and message of the earliest spawned of those. The group can then
 *  be used again. One thread waits at a time, and not from within a task of the same group. */
FARSPAN_API farspan_status farspan_task_group_wait(farspan_task_group *group);

/** Waits for any tasks that are left and frees `group`, which may be NULL. */
FARSPAN_API void farspan_task_group_destroy(farspan_task_group *group);

FARSPAN_END_DECLS
#endif
