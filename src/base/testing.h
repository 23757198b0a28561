/* cmocka, with the headers that it needs first, and assertions on statuses. For tests only. */
#ifndef FSP_BASE_TESTING_H
#define FSP_BASE_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <farspan/status.h>

#include <string.h>

/* `call` succeeds; or it fails with `status` and a message that holds `text`. */
#define assert_ok(call) fsp_assert_status(call, FARSPAN_OK, NULL, __FILE__, __LINE__)
#define assert_fails(call, status, text) fsp_assert_status(call, status, text, __FILE__, __LINE__)

static inline void fsp_assert_status(farspan_status got, farspan_status wanted, const char *text, const char *file,
                                     int line)
{
    if (got == wanted && (!text || strstr(farspan_last_error(), text)))
        return;
    print_error("%s:%d: got %s \"%s\", not %s \"%s\"\n", file, line, farspan_status_name(got), farspan_last_error(),
                farspan_status_name(wanted), text ? text : "");
    _fail(file, line);
}

#endif
