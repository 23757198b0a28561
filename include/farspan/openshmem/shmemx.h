/* The header for extensions, which the standard requires. Farspan's are in farspan.h. */
#include "shmem.h"
