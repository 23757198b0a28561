/* What a waiting rank tells its launcher, through its slot. A wait that goes to sleep says what it waits for, which is
 * all that --timeout needs. Once a rank has left, or under FARSPAN_CHECK, a rank whose threads are all asleep also
 * counts stalls, from which the launcher finds a deadlock (tools/farspan/deadlock.c). With no such launcher, a rank
 * reports what it can see by itself. */
#ifndef FSP_RUNTIME_REPORT_H
#define FSP_RUNTIME_REPORT_H

#include "runtime/wait.h"

/* Before each sleep. It sets `wait->lost` if the launcher says that no living rank can end the wait. */
void fsp_report_wait(struct fsp_wait *wait);
void fsp_report_wait_over(struct fsp_wait *wait);

/* This rank has done something for another, which may let that go on. */
void fsp_report_activity(void);

/* `call` needs `rank`, which has gone: ends the job. */
_Noreturn void fsp_report_stranded(const char *call, int rank);

#endif
