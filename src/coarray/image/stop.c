/* The ends of an image: normal termination, error termination and failure. */
#include "image.h"
#include "lock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNTIME_ERROR_STATUS = 2 }; /* As for gfortran's own run-time errors. */

void _gfortran_flush_i4(const int *unit);

static void *flush_all(void *unused)
{
    _gfortran_flush_i4(NULL);
    return unused;
}

/* On another thread, and with a time limit: within an I/O statement this one holds a unit's lock. */
static void flush_units(void)
{
    pthread_t thread;
    struct timespec limit;
    if (pthread_create(&thread, NULL, flush_all, NULL) != 0)
        return;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += 1;
    pthread_timedjoin_np(thread, NULL, &limit);
}

static FARSPAN_NORETURN void end_job(int status)
{
    flush_units();
    farspan_abort(status);
}

void fsp_caf_die(const char *statement)
{
    if (fsp_caf.team)
        fprintf(stderr, "Fortran runtime error on image %d: %s: %s\n", fsp_caf.rank + 1, statement,
                farspan_last_error());
    else
        fprintf(stderr, "Fortran runtime error: %s: %s\n", statement, farspan_last_error());
    end_job(RUNTIME_ERROR_STATUS);
}

/* The process stays until all images have ended, so that its data can still be read. */
static void leave(farspan_rank_state state)
{
    if (!fsp_caf.team || !farspan_initialized())
        return;
    flush_units();
    farspan_leave(state);
    farspan_finalize();
}

FSP_ENTRY void _gfortran_caf_finalize(void)
{
    leave(FARSPAN_RANK_STOPPED);
}

FSP_ENTRY FARSPAN_NORETURN void _gfortran_caf_stop_numeric(int code, bool quiet)
{
    if (!quiet)
        fprintf(stderr, "STOP %d\n", code);
    leave(FARSPAN_RANK_STOPPED);
    exit(code);
}

FSP_ENTRY FARSPAN_NORETURN void _gfortran_caf_stop_str(const char *text, size_t length, bool quiet)
{
    if (text && !quiet)
        fprintf(stderr, "STOP %.*s\n", (int)length, text);
    leave(FARSPAN_RANK_STOPPED);
    exit(EXIT_SUCCESS);
}

FSP_ENTRY FARSPAN_NORETURN void _gfortran_caf_error_stop(int code, bool quiet)
{
    if (!quiet)
        fprintf(stderr, "ERROR STOP %d\n", code);
    end_job(code);
}

FSP_ENTRY FARSPAN_NORETURN void _gfortran_caf_error_stop_str(const char *text, size_t length, bool quiet)
{
    if (!quiet)
        fprintf(stderr, "ERROR STOP %.*s\n", (int)length, text ? text : "");
    end_job(EXIT_FAILURE);
}

FSP_ENTRY FARSPAN_NORETURN void _gfortran_caf_fail_image(void)
{
    fsp_caf_release_locks();
    leave(FARSPAN_RANK_FAILED);
    exit(EXIT_SUCCESS);
}
