#include "base/common.h"

#include <farspan/status.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[FSP_MESSAGE_SIZE];

const char *farspan_status_name(farspan_status status)
{
#define FSP_STATUS_CASE(name, value, meaning)                                                                          \
    case FARSPAN_##name:                                                                                               \
        return "FARSPAN_" #name;
    switch (status) {
        FARSPAN_STATUSES(FSP_STATUS_CASE)
    }
    return "an unknown status";
}

const char *farspan_last_error(void)
{
    return last_error;
}

farspan_status farspan_fail(farspan_status status, const char *format, ...)
{
    char message[FSP_MESSAGE_SIZE] = ""; /* Not in place: an argument may be last_error. */
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(last_error, message, sizeof message);
    return status;
}
