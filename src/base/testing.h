/* cmocka, with the headers that it needs first. For tests only. */
#ifndef FSP_BASE_TESTING_H
#define FSP_BASE_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
