/* An array's plan for exchanging halos, made once. */
#ifndef FSP_ARRAY_HALO_H
#define FSP_ARRAY_HALO_H

#include "array/array.h"

/* Collective. Sets `array->halo` if it has any, even after a failure. */
farspan_status fsp_halo_create(const char *call, farspan_array *array);

/* Both take NULL. */
void fsp_halo_destroy(struct fsp_halo *halo);
bool fsp_halo_busy(const struct fsp_halo *halo);

#endif
