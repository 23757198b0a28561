/* Copying a regular section within the host's memory. */
#ifndef FSP_EXEC_STRIDED_H
#define FSP_EXEC_STRIDED_H

#include <farspan/strided.h>

/* The section has been checked, and is not empty. */
void fsp_copy_strided(char *dest, const char *src, size_t block, int ndims, const farspan_dim *dims);

#endif
