#include "node/node.h"

#include "base/settings.h"
#include "base/system.h"
#include "node/group.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* "FARSPAN" and the version of the control block's layout. */
#define CONTROL_MAGIC UINT64_C(0x4641525350414e01)
#define HUGE_PAGE (2 * FSP_MIB)
/* Shell scripts redirect the descriptors below this. */
#define LOWEST_FD 10

static size_t groups_at(int size)
{
    return sizeof(struct fsp_control) + (size_t)size * sizeof(struct fsp_rank_slot);
}

static size_t control_bytes(int size)
{
    return fsp_round_up(groups_at(size) + FSP_BUILT_IN_GROUPS * fsp_group_memory_size(size), HUGE_PAGE);
}

struct fsp_group_memory *fsp_node_group_memory(const struct fsp_node *node, enum fsp_built_in_group group)
{
    int size = node->control->size;
    return (struct fsp_group_memory *)((char *)node->control + groups_at(size) + group * fsp_group_memory_size(size));
}

/* The address space for one heap. Heaps are of one size, so a rank never needs more than its share of the machine's
 * memory; half as much again allows for fragmentation. Most of a `ulimit` is left to the program. */
static farspan_status choose_heap_stride(int size, bool in_file, size_t *stride)
{
    size_t cap;
    farspan_status status = fsp_setting_number(FSP_SETTING_HEAP_SIZE, &cap);
    if (status != FARSPAN_OK)
        return status;
    size_t wanted = fsp_round_up(fsp_physical_memory() / 2 * 3 / (size_t)size, FSP_GIB);
    if (cap > 0)
        wanted = fsp_min(wanted, fsp_round_up(cap, HUGE_PAGE));
    size_t allowed = fsp_resource_limit(RLIMIT_AS) / 4;
    if (in_file)
        allowed = fsp_min(allowed, fsp_resource_limit(RLIMIT_FSIZE) / 2);
    *stride = fsp_max(fsp_round_down(fsp_min(wanted, allowed / (size_t)size), HUGE_PAGE), HUGE_PAGE);
    return FARSPAN_OK;
}

static farspan_status resize_file(int fd, size_t size)
{
    size_t limit = fsp_resource_limit(RLIMIT_FSIZE);
    if (size > limit) /* ftruncate() would raise SIGXFSZ. */
        return farspan_fail(FARSPAN_ERR_NOMEM, "the node's shared memory needs %zu bytes, and `ulimit -f` allows %zu",
                            size, limit);
    if (ftruncate(fd, (off_t)size) != 0)
        return farspan_fail(FARSPAN_ERR_NOMEM, "cannot grow the node's shared memory to %zu bytes: %s", size,
                            strerror(errno));
    return FARSPAN_OK;
}

static farspan_status map(int fd, size_t at, size_t size, void **base)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    *base = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, fd < 0 ? 0 : (off_t)at);
    if (*base == MAP_FAILED)
        return farspan_fail(FARSPAN_ERR_NOMEM, "cannot map %zu bytes: %s", size, strerror(errno));
    return FARSPAN_OK;
}

static farspan_status create(int fd, int size, bool crowded, struct fsp_node *node)
{
    size_t heap_at = control_bytes(size), stride;
    void *base;
    farspan_status status = choose_heap_stride(size, fd >= 0, &stride);
    if (status == FARSPAN_OK && fd >= 0)
        status = resize_file(fd, heap_at + (size_t)size * stride);
    if (status == FARSPAN_OK)
        status = map(fd, 0, heap_at, &base);
    if (status != FARSPAN_OK)
        return status;
    madvise(base, heap_at, MADV_NOHUGEPAGE); /* Few of its pages are touched, and clearing a huge one slows start-up. */
    struct fsp_control *control = base;
    control->magic = CONTROL_MAGIC;
    control->size = size;
    control->crowded = crowded;
    control->heap_at = heap_at;
    control->heap_stride = stride;
    *node = (struct fsp_node){.control = control, .fd = fd, .rank = fd < 0 ? 0 : -1};
    return FARSPAN_OK;
}

farspan_status fsp_node_create(int size, bool crowded, struct fsp_node *node)
{
    int low_fd = memfd_create("farspan", 0);
    int fd = low_fd < 0 ? -1 : fcntl(low_fd, F_DUPFD, LOWEST_FD);
    farspan_status status =
        fd < 0 ? farspan_fail(FARSPAN_ERR_SYSTEM, "cannot make the node's shared memory: %s", strerror(errno))
               : create(fd, size, crowded, node);
    if (low_fd >= 0)
        close(low_fd);
    if (status != FARSPAN_OK && fd >= 0)
        close(fd);
    return status;
}

farspan_status fsp_node_create_alone(struct fsp_node *node)
{
    return create(-1, 1, false, node);
}

farspan_status fsp_node_attach(int fd, int rank, struct fsp_node *node)
{
    struct fsp_control header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header || header.magic >> 8 != CONTROL_MAGIC >> 8)
        return farspan_fail(FARSPAN_ERR_SYSTEM,
                            "descriptor %d (" FSP_ENV_JOB_FD ") is not the job's memory; a program between `farspan "
                            "run` and this one must leave it open",
                            fd);
    if (header.magic != CONTROL_MAGIC)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "`farspan run` and this program's libfarspan differ in version");
    if (rank >= header.size)
        return farspan_fail(FARSPAN_ERR_RANK, FSP_ENV_RANK " is %d in a job of %d ranks", rank, header.size);
    void *base;
    farspan_status status = map(fd, 0, header.heap_at, &base);
    if (status != FARSPAN_OK)
        return status;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    *node = (struct fsp_node){.control = base, .fd = fd, .rank = rank};
    return FARSPAN_OK;
}

static size_t heaps_bytes(const struct fsp_node *node)
{
    return (size_t)node->control->size * node->control->heap_stride;
}

size_t fsp_node_heap_alignment(const struct fsp_node *node)
{
    return node->control->heap_stride % FSP_GIB == 0 ? FSP_GIB : HUGE_PAGE;
}

/* Inaccessible address space, which no overcommit policy counts. NULL on failure. */
static char *reserve(size_t size, size_t alignment)
{
    char *base = mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED)
        return NULL;
    size_t head = fsp_round_up((uintptr_t)base, alignment) - (uintptr_t)base;
    if (head > 0)
        munmap(base, head);
    munmap(base + head + size, alignment - head);
    return base + head;
}

farspan_status fsp_node_map_heaps(struct fsp_node *node)
{
    size_t size = heaps_bytes(node);
    char *base = reserve(size, fsp_node_heap_alignment(node));
    if (!base || (node->fd >= 0 && mmap(base, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, node->fd,
                                        (off_t)node->control->heap_at) == MAP_FAILED)) {
        int error = errno;
        if (base)
            munmap(base, size);
        return farspan_fail(FARSPAN_ERR_NOMEM,
                            "cannot reserve %zu bytes of address space for the heaps (%s); FARSPAN_HEAP_SIZE caps them",
                            size, strerror(error));
    }
    madvise(base, size, MADV_DONTDUMP); /* A core dump would fill every hole of the file. */
    node->heaps = base;
    node->heap_committed = 0;
    node->next_region_at = node->control->heap_at + size;
    return FARSPAN_OK;
}

void fsp_node_unmap_heaps(struct fsp_node *node)
{
    fsp_node_discard(node, fsp_node_heap(node, node->rank), node->heap_committed);
    munmap(node->heaps, heaps_bytes(node));
    node->heaps = NULL;
}

farspan_status fsp_node_commit_heap(struct fsp_node *node, size_t size)
{
    if (size <= node->heap_committed)
        return FARSPAN_OK;
    size = fsp_round_up(size, HUGE_PAGE);
    if (node->fd < 0 && mprotect(node->heaps, size, PROT_READ | PROT_WRITE) != 0)
        return farspan_fail(FARSPAN_ERR_NOMEM, "cannot grow the heap to %zu bytes: %s", size, strerror(errno));
    node->heap_committed = size;
    return FARSPAN_OK;
}

void fsp_node_discard(const struct fsp_node *node, char *start, size_t size)
{
    size_t page = fsp_page_size();
    size_t head = fsp_min(size, fsp_round_up((uintptr_t)start, page) - (uintptr_t)start);
    size_t body = fsp_round_down(size - head, page);
    if (body > 0 && madvise(start + head, body, node->fd < 0 ? MADV_DONTNEED : MADV_REMOVE) != 0)
        body = 0; /* Locked pages cannot be given back. */
    memset(start, 0, head);
    memset(start + head + body, 0, size - head - body);
}

farspan_status fsp_node_map_region(const struct fsp_node *node, size_t size, struct fsp_region *region)
{
    size_t at = node->next_region_at;
    size = fsp_round_up(size, fsp_page_size());
    void *base;
    farspan_status status = node->fd >= 0 && node->rank == 0 ? resize_file(node->fd, at + size) : FARSPAN_OK;
    if (status == FARSPAN_OK)
        status = map(node->fd, at, size, &base);
    if (status != FARSPAN_OK)
        return status;
    madvise(base, size, MADV_HUGEPAGE);
    *region = (struct fsp_region){.base = base, .at = at, .size = size};
    return FARSPAN_OK;
}

void fsp_node_keep_region(struct fsp_node *node, const struct fsp_region *region)
{
    node->next_region_at = fsp_round_up(region->at + region->size, HUGE_PAGE);
}

void fsp_node_unmap_region(const struct fsp_node *node, const struct fsp_region *region)
{
    if (node->fd >= 0 && node->rank == 0)
        fallocate(node->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)region->at, (off_t)region->size);
    munmap(region->base, region->size);
}
