/* The registry behind farspan/backend.h, for the code that loads the back ends. */
#ifndef FSP_RUNTIME_BACKEND_H
#define FSP_RUNTIME_BACKEND_H

#include <farspan/backend.h>

/* What the program has asked for. */
farspan_ownership fsp_backend_wish(farspan_backend backend);

/* Records that a back end is in use, as FARSPAN_OWNED or FARSPAN_ADOPTED, and what it is; or why it is not. */
void fsp_backend_found(farspan_backend backend, farspan_ownership ownership, const char *what);
void fsp_backend_missing(farspan_backend backend, const char *reason);

/* At the end of start-up: fails with FARSPAN_ERR_UNSUPPORTED if one that is owned or adopted is not present. */
farspan_status fsp_backends_check(void);

/* After a session, or a start-up that failed. The wishes and the reasons stay. */
void fsp_backends_close(void);

#endif
