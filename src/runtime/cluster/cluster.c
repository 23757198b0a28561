#include "runtime/cluster/cluster.h"

#include "base/settings.h"
#include "engine/choice.h"
#include "runtime/backend.h"
#include "runtime/cluster/meeting.h"
#include "runtime/cluster/pulse.h"
#include "runtime/cluster/sentinel.h"
#include "runtime/job.h"

#include <farspan/env.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A vendor's abort may wait for a dead host. */
enum { ABORT_PATIENCE_S = 10 };

/* mpirun needs some seconds to end a job even if all is well. */
enum { LEAST_LAUNCHER_PATIENCE_S = 4 };

/* Like `fsp_job`, written only as a session opens and closes. A vendor starts once, so most of it outlasts sessions. */
static struct {
    const struct fsp_module *module;
    struct fsp_module_request request;
    struct fsp_launcher launcher;
    pid_t process; /* Not a forked child. 0 until the vendor runs. */
    bool finalized_for_program;
    struct fsp_meeting meeting;
    /* In a job of one node the runtime gets no engine, so that nothing polls it. It stays open here, to abort with. */
    struct fsp_engine idle;
} cluster;

static atomic_bool aborting; /* It guards no data. */

static void close_idle_engine(void)
{
    if (cluster.idle.ops)
        cluster.idle.ops->close(cluster.idle.state);
    cluster.idle.ops = NULL;
}

static void finalize_for_program(void)
{
    if (!fsp_job_ready())
        return;
    while (fsp_job_ready())
        if (farspan_finalize() != FARSPAN_OK)
            fsp_job_fatal("%s", farspan_last_error());
    cluster.finalized_for_program = true;
}

static void on_vendor_end(void)
{
    finalize_for_program();
    close_idle_engine();
}

static void on_process_exit(int exit_status, void *unused)
{
    (void)unused;
    if (getpid() != cluster.process || atomic_load_explicit(&aborting, memory_order_relaxed))
        return;
    if ((exit_status &= 0xff) != 0 && fsp_job_ready()) {
        fflush(NULL);
        fprintf(stderr, "farspan: rank %d exited with status %d\n", fsp_job.rank, exit_status);
        farspan_abort(exit_status);
    }
    fflush(NULL); /* The job may yet be ended while we wait for the others. */
    on_vendor_end();
    if (!cluster.request.adopts)
        cluster.module->end();
    fsp_sentinel_dismiss();
}

static farspan_status load_module(void)
{
    struct fsp_circumstances given = {.launcher = fsp_launcher_find(),
                                      .setting = fsp_setting_text(FSP_SETTING_ENGINE),
                                      .mpi = fsp_backend_wish(FARSPAN_BACKEND_MPI),
                                      .shmem = fsp_backend_wish(FARSPAN_BACKEND_OPENSHMEM),
                                      .loaded_mpi = fsp_loaded_mpi(),
                                      .mpi_runs = fsp_loaded_mpi_runs(),
                                      .loaded_shmem = fsp_loaded_shmem()};
    char name[FSP_MODULE_NAME_SIZE];
    farspan_status status = fsp_engine_choose(&given, name);
    if (status != FARSPAN_OK || !name[0])
        return status;
    const struct fsp_module *module;
    if ((status = fsp_module_load(name, &module)) != FARSPAN_OK)
        return farspan_fail(status, "this job needs the %s engine, but %s", name, farspan_last_error());
    bool is_mpi = module->backend == FARSPAN_BACKEND_MPI, runs = module->running();
    if (is_mpi && given.mpi_runs && !runs)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "the %s engine was built for %s, which is not the program's MPI; build Farspan with that",
                            name, module->describe());
    farspan_ownership wish = fsp_backend_wish(module->backend);
    if (wish == FARSPAN_OWNED && runs)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "%s is to be owned, but the program has started it",
                            module->describe());
    cluster.request = (struct fsp_module_request){
        .adopts = runs || wish == FARSPAN_ADOPTED,
        .shares = given.loaded_mpi || given.loaded_shmem == FSP_SHMEM_VENDOR,
        .parse_bytes = fsp_parse_bytes,
        .vendor_ends = on_vendor_end,
    };
    cluster.module = module;
    cluster.launcher = given.launcher;
    return FARSPAN_OK;
}

static farspan_status start_engine(const struct fsp_engine_host *host, struct fsp_engine *engine)
{
    fsp_setting_number(FSP_SETTING_HEAP_SIZE, &cluster.request.heap_size); /* The meeting reports a bad value. */
    fsp_launcher_claim();
    farspan_status status = cluster.module->open(host, &cluster.request, engine);
    if (cluster.process == 0 && (cluster.request.adopts || cluster.module->running())) {
        cluster.process = getpid();
        on_exit(on_process_exit, NULL); /* After the vendor's own, so that it runs before those. */
    }
    return status;
}

static farspan_status check_size(const struct fsp_engine *engine)
{
    const struct fsp_launcher *launcher = &cluster.launcher;
    if (launcher->size == 0 || launcher->size == engine->size)
        return FARSPAN_OK;
    return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                        "%s has started %d ranks, but %s sees a job of %d, so they would be separate jobs; Open MPI "
                        "needs its own mpirun or srun --mpi=pmix, and MPICH its own mpiexec or srun --mpi=pmi2",
                        launcher->name, launcher->size, cluster.module->describe(), engine->size);
}

static void post_sentinel(const struct fsp_node *node, const struct fsp_engine *engine)
{
    size_t patience = 0;
    fsp_setting_number(FSP_SETTING_HOST_TIMEOUT, &patience); /* The ranks checked it as they met. */
    if (cluster.launcher.is_srun && engine->size > 1)
        fsp_sentinel_post_for_srun();
    else if (cluster.launcher.mpi && strcmp(cluster.launcher.mpi, "openmpi") == 0 && !cluster.meeting.one_node &&
             node->rank == 0 && patience > 0)
        fsp_sentinel_post_for_mpirun(fsp_max(patience, LEAST_LAUNCHER_PATIENCE_S));
}

static farspan_status join(const struct fsp_engine_host *host, struct fsp_node *node, struct fsp_engine *engine)
{
    farspan_status status = start_engine(host, engine);
    if (status != FARSPAN_OK)
        return status;
    if ((status = check_size(engine)) != FARSPAN_OK ||
        (status = fsp_meet(engine, node, &cluster.meeting)) != FARSPAN_OK) {
        engine->ops->close(engine->state);
        return status;
    }
    post_sentinel(node, engine);
    return FARSPAN_OK;
}

farspan_status fsp_cluster_open(const struct fsp_engine_host *host, struct fsp_node *node, struct fsp_engine *engine)
{
    farspan_status status = cluster.module || node->control ? FARSPAN_OK : load_module();
    if (status != FARSPAN_OK || !cluster.module)
        return status;
    if (!cluster.idle.ops) {
        struct fsp_engine opened;
        if ((status = join(host, node, &opened)) != FARSPAN_OK)
            return status;
        *(cluster.meeting.one_node && !opened.heap ? &cluster.idle : engine) = opened;
    }
    cluster.finalized_for_program = false;
    fsp_backend_found(cluster.module->backend, cluster.request.adopts ? FARSPAN_ADOPTED : FARSPAN_OWNED,
                      cluster.module->describe());
    return FARSPAN_OK;
}

void fsp_cluster_begin(void)
{
    if (cluster.module && (cluster.meeting.next >= 0 || (!cluster.meeting.one_node && fsp_job.node.rank > 0)))
        fsp_pulse_start(cluster.meeting.previous, cluster.meeting.next);
}

void fsp_cluster_end(void)
{
    fsp_pulse_stop();
    if (cluster.request.adopts) /* How the process ends is now between the program and its vendor. */
        fsp_sentinel_dismiss();
}

bool fsp_cluster_has_finalized(void)
{
    return cluster.finalized_for_program;
}

void fsp_cluster_abort(int exit_status)
{
    if (getpid() != cluster.process)
        return;
    if (atomic_exchange_explicit(&aborting, true, memory_order_relaxed)) {
        sleep(ABORT_PATIENCE_S); /* Another thread is at it, and its status is to stand. */
        return;
    }
    signal(SIGALRM, SIG_DFL);
    alarm(ABORT_PATIENCE_S);
    const struct fsp_engine *engine = cluster.idle.ops ? &cluster.idle : &fsp_job.engine;
    if (engine->ops) {
        if (cluster.launcher.is_srun) /* The vendor cancels the step, with our status. */
            fsp_sentinel_dismiss();
        engine->ops->abort(engine->state, exit_status);
    }
}
