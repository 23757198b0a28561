/* Back ends: the libraries that Farspan loads when a job needs them, and who owns each. All calls are thread-safe. */
#ifndef FARSPAN_BACKEND_H
#define FARSPAN_BACKEND_H

#include <farspan/status.h>

#include <stdbool.h>

FARSPAN_BEGIN_DECLS

typedef enum {
    FARSPAN_BACKEND_MPI,
    FARSPAN_BACKEND_OPENSHMEM,
    FARSPAN_BACKEND_CUDA,
    FARSPAN_BACKEND_HIP,
    FARSPAN_BACKEND_NCCL
} farspan_backend;

typedef enum {
    FARSPAN_OPTIONAL, /**< The default: adopted if it is running, or else owned if it is there and needed. */
    FARSPAN_OWNED,    /**< Farspan starts it and ends it. farspan_init() fails without it. */
    FARSPAN_ADOPTED,  /**< The caller has started it and will end it. farspan_init() fails without it. */
    FARSPAN_DISABLED  /**< Never loaded. */
} farspan_ownership;

typedef struct {
    const char *name;            /**< Such as "MPI", in static storage. */
    bool present;                /**< This process is using it. */
    farspan_ownership ownership; /**< Owned or adopted if it is present; otherwise as configured. */
    char reason[256];            /**< Why it is not present; or, if it is, what was found. */
} farspan_backend_info;

/** Sets who owns `backend`, from the next first farspan_init() on. Once the process is initialised, this succeeds only
 *  if the back end already is as asked, so that a second library can state its needs; else FARSPAN_ERR_UNSUPPORTED. */
FARSPAN_API farspan_status farspan_backend_configure(farspan_backend backend, farspan_ownership ownership);

/** Describes `backend`. Fails with FARSPAN_ERR_ARG past the last one, so a loop from 0 can list them. */
FARSPAN_API farspan_status farspan_backend_query(farspan_backend backend, farspan_backend_info *info);

FARSPAN_END_DECLS
#endif
