/* The deprecated collectives name their PEs in every call. Each such set becomes a team, made at its first use. */
#include "parts.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct shape {
    int start, log_stride, size;
};

struct active_set {
    struct shape shape;
    farspan_team *team;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *sets; /* A tsearch() tree, by shape. */

static int by_shape(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct shape));
}

static void check_shape(const char *routine, struct shape shape)
{
    int pes = farspan_size(), offset = farspan_rank() - shape.start;
    if (shape.start < 0 || shape.size < 1 || shape.log_stride < 0 || shape.log_stride > 30 ||
        shape.start + ((int64_t)(shape.size - 1) << shape.log_stride) >= pes)
        fsp_shmem_fail(routine, "PE_start %d, logPE_stride %d and PE_size %d are not a set of the PEs 0..%d",
                       shape.start, shape.log_stride, shape.size, pes - 1);
    if (offset < 0 || offset % (1 << shape.log_stride) != 0 || offset >> shape.log_stride >= shape.size)
        fsp_shmem_fail(routine, "this PE is not in the active set of PE_start %d, logPE_stride %d and PE_size %d",
                       shape.start, shape.log_stride, shape.size);
}

static farspan_team *create(const char *routine, struct shape shape)
{
    check_shape(routine, shape);
    struct active_set *set = malloc(sizeof *set);
    int *ranks = malloc((size_t)shape.size * sizeof *ranks);
    if (!set || !ranks)
        fsp_shmem_fail(routine, "no memory for an active set of %d PEs", shape.size);
    for (int i = 0; i < shape.size; i++)
        ranks[i] = shape.start + (i << shape.log_stride);
    set->shape = shape;
    FSP_AWAIT(routine, farspan_team_create(farspan_team_world(), ranks, shape.size, &set->team));
    free(ranks);
    pthread_mutex_lock(&lock);
    if (!tsearch(set, &sets, by_shape))
        fsp_shmem_fail(routine, "no memory for an active set of %d PEs", shape.size);
    pthread_mutex_unlock(&lock);
    return set->team;
}

farspan_team *fsp_shmem_active_set(const char *routine, int start, int log_stride, int size)
{
    fsp_shmem_need_init(routine);
    if (start == 0 && log_stride == 0 && size == farspan_map.ranks)
        return farspan_team_world();
    if (size == 1 && start == farspan_rank())
        return farspan_team_self();
    struct shape shape = {start, log_stride, size};
    pthread_mutex_lock(&lock);
    struct active_set **found = tfind(&shape, &sets, by_shape);
    farspan_team *team = found ? (*found)->team : NULL;
    pthread_mutex_unlock(&lock);
    return team ? team : create(routine, shape);
}

static void destroy(void *set)
{
    farspan_team_destroy(((struct active_set *)set)->team);
    free(set);
}

void fsp_shmem_active_sets_close(void)
{
    tdestroy(sets, destroy);
    sets = NULL;
}
