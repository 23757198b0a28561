/* Calling a pure function that returns a derived type, of which gfortran passes only the size. */
#ifndef FSP_COARRAY_RETURNED_H
#define FSP_COARRAY_RETURNED_H

#include <farspan/status.h>

#include <stddef.h>

/* Sets `result` to function(a, b). Fails with FARSPAN_ERR_UNSUPPORTED if it cannot tell where the result is. */
farspan_status fsp_caf_call_returning(void (*function)(void), const void *a, const void *b, size_t size, void *result);

#endif
