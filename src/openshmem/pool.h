/* Records behind handles. One that is given back stays allocated, so a stale handle gets a message and not a crash. */
#ifndef FSP_OPENSHMEM_POOL_H
#define FSP_OPENSHMEM_POOL_H

#include <pthread.h>
#include <stddef.h>

/* The first member of a record. */
struct fsp_pooled {
    struct fsp_pooled *next, *next_spare;
};

/* Its user holds `lock` over every call, and to walk `all`. */
struct fsp_pool {
    pthread_mutex_t lock;
    struct fsp_pooled *all, *spare;
};

/* Gives a spare record, a new one of `size` zero bytes, or NULL. */
void *fsp_pool_take(struct fsp_pool *pool, size_t size);
void fsp_pool_give_back(struct fsp_pool *pool, struct fsp_pooled *record);
void fsp_pool_empty(struct fsp_pool *pool);

#endif
