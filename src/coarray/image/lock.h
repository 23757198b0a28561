/* LOCK, UNLOCK and CRITICAL. */
#ifndef FSP_COARRAY_LOCK_H
#define FSP_COARRAY_LOCK_H

/* Unlocks every lock that this image holds, as its failure must. */
void fsp_caf_release_locks(void);

#endif
