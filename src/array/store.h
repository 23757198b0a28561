/* The memory behind an array's parts: a window or, in a team of threads, which has none, plain memory. This is the only
 * place that knows which. Offsets and strides are in bytes. */
#ifndef FSP_ARRAY_STORE_H
#define FSP_ARRAY_STORE_H

#include <farspan/memory.h>

struct fsp_store {
    farspan_team *team;
    farspan_window *window;
    struct fsp_thread_part **parts; /* By member, if there is no window. */
    farspan_space space;
    char *mine; /* The caller's own memory, in that space. */
    size_t size;
};

/* Blocks of bytes, as in farspan/strided.h. Eight dimensions describe any segments of four axes. */
struct fsp_section {
    size_t block;
    int ndims;
    farspan_dim dims[8];
};

/* Repeats all of `section` so far `count` times, with a new dimension only if that needs one. */
void fsp_section_repeat(struct fsp_section *section, size_t count, ptrdiff_t dest_stride, ptrdiff_t src_stride);

/* Both are collective. The memory is zero. */
farspan_status fsp_store_create(struct fsp_store *store, farspan_team *team, farspan_space space, int device,
                                size_t size);
farspan_status fsp_store_destroy(struct fsp_store *store);

/* Where loads and stores reach a member's memory, or NULL. */
char *fsp_store_pointer(const struct fsp_store *store, int rank);

/* These are complete after a flush, and use the local buffer until then. */
farspan_status fsp_store_get(const struct fsp_store *store, int rank, size_t offset, void *dest,
                             const struct fsp_section *section);
farspan_status fsp_store_put(const struct fsp_store *store, int rank, size_t offset, const void *src,
                             const struct fsp_section *section);

/* Flushes even after a failure, so that buffers can be freed. Returns `status` or, if that is no failure, its own. */
farspan_status fsp_store_flush(const struct fsp_store *store, farspan_status status);

/* One lock for each member's memory. Unlocking flushes. */
farspan_status fsp_store_lock(const struct fsp_store *store, int rank);
farspan_status fsp_store_unlock(const struct fsp_store *store, int rank, farspan_status status);

#endif
