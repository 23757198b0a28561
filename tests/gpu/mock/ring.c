/* The mock's stand-in for NCCL. Members pass bytes through one memfd when a call is made; the results reach device
 * memory only as the stream runs. Where NCCL would hang, because the members disagree, it aborts. */
#include "inner.h"

#include "exec/gpu/element.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MEMBERS = 16, SLOT_SHIFT = 30 };

struct board {
    atomic_ulong arrivals;
    atomic_bool partial; /* Some member has failed to make its ring. */
    int devices[MOST_MEMBERS];
    size_t lens[MOST_MEMBERS][MOST_MEMBERS]; /* By sender and receiver. */
};

struct ring {
    int fd, rank, size, device;
    struct board *board;
};

struct id {
    int pid, fd;
};

static void meet(const struct ring *ring)
{
    unsigned long size = (unsigned long)ring->size,
                  goal = (atomic_fetch_add(&ring->board->arrivals, 1) / size + 1) * size;
    while (atomic_load(&ring->board->arrivals) < goal)
        sched_yield();
}

static off_t slot(int sender, int receiver)
{
    return (off_t)(1 + sender * MOST_MEMBERS + receiver) << SLOT_SHIFT;
}

static void describe(char *text, size_t size)
{
    snprintf(text, size, "a mock of NCCL");
}

static void explain(int error, char *text, size_t size)
{
    snprintf(text, size, "invalid usage (mock ring error %d)", error);
}

static bool reduces(farspan_type type, farspan_op op)
{
#define IS_TYPE(enumerator, Key, T) || type == enumerator
    return op <= FARSPAN_MAX && (false FSP_GPU_TYPES(IS_TYPE));
}

static int inspect(void *handle, int *rank, int *size, int *device)
{
    const struct ring *ring = handle;
    *rank = ring->rank;
    *size = ring->size;
    *device = ring->device;
    return 0;
}

static int make_id(struct fsp_ring_id *made)
{
    int error = mock_begin();
    struct id id = {getpid(), error ? -1 : memfd_create("mock-ring", MFD_CLOEXEC)};
    mock_require(error || ftruncate(id.fd, slot(MOST_MEMBERS, 0)) == 0, "the host has no file for a ring");
    memcpy(made, &id, sizeof id);
    return mock_end(error);
}

static void release(struct ring *ring)
{
    munmap(ring->board, sizeof *ring->board);
    close(ring->fd);
    free(ring);
}

static int create(const struct fsp_ring_id *given, int rank, int size, void **made)
{
    struct id id;
    memcpy(&id, given, sizeof id);
    struct ring *ring = malloc(sizeof *ring);
    mock_require(ring && size <= MOST_MEMBERS, "a ring is too large");
    *ring = (struct ring){id.pid == getpid() ? dup(id.fd) : mock_open_shared(id.pid, id.fd), rank, size,
                          mock_current_device(), NULL};
    ring->board = mmap(NULL, sizeof *ring->board, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    mock_require(ring->board != MAP_FAILED, "a ring's id is not valid");
    ring->board->devices[rank] = mock_physical_device(ring->device);
    int error = mock_end(mock_begin());
    if (error)
        ring->board->partial = true;
    meet(ring);
    if (error) {
        release(ring);
        return error;
    }
    for (int other = 0; other < size; other++)
        mock_require(other == rank || ring->board->devices[other] != ring->board->devices[rank],
                     "two members of a ring share a device");
    mock_begin_infallible();
    mock_record.rings++;
    *made = ring;
    return mock_end(0);
}

static int destroy(void *handle, bool together)
{
    struct ring *ring = handle;
    mock_require(!together || !ring->board->partial, "a destruction waits for a member that has no ring");
    release(ring);
    mock_begin_infallible();
    mock_record.rings--;
    return mock_end(0);
}

static int health(void *ring)
{
    (void)ring;
    return 0;
}

/* Every collective is this: `transfers` says what goes where, and `received` gets a copy from each sender. */
static void pass(const struct ring *ring, void *stream, const struct fsp_ring_transfer *transfers, void **received)
{
    mock_require(mock_current_device() == ring->device, "a ring is used from another device");
    mock_begin_infallible();
    mock_require(!mock_faulted, "the others wait for a member whose device has faulted");
    mock_record.ring_calls++;
    (void)mock_drain(stream);
    for (int peer = 0; peer < ring->size; peer++) {
        size_t len = ring->board->lens[ring->rank][peer] = transfers[peer].send_len;
        mock_require(len == 0 || pwrite(ring->fd, mock_reach(transfers[peer].send, len, ring->device), len,
                                        slot(ring->rank, peer)) == (ssize_t)len,
                     "the host has no room for a transfer");
    }
    mock_end(0);
    meet(ring);
    for (int peer = 0; peer < ring->size; peer++) {
        size_t len = transfers[peer].receive_len;
        mock_require(len == ring->board->lens[peer][ring->rank], "the members of a ring disagree about a length");
        received[peer] = malloc(len + 1);
        mock_require(pread(ring->fd, received[peer], len, slot(peer, ring->rank)) == (ssize_t)len,
                     "the host has no room for a transfer");
    }
    meet(ring);
}

static void deliver(const struct ring *ring, void *stream, void *dest, void *bytes, size_t len)
{
    mock_begin_infallible();
    if (len > 0) {
        (void)mock_reach(dest, len, ring->device);
        mock_queue_result(stream, dest, bytes, len);
    }
    mock_end(0);
    free(bytes);
}

static int exchange(void *ring, void *stream, const struct fsp_ring_transfer *transfers, int size)
{
    void *received[MOST_MEMBERS];
    pass(ring, stream, transfers, received);
    for (int peer = 0; peer < size; peer++)
        deliver(ring, stream, transfers[peer].receive, received[peer], transfers[peer].receive_len);
    return 0;
}

static int reduce(void *handle, void *stream, const void *send, void *receive, size_t count, farspan_type type,
                  farspan_op op, int root)
{
    const struct ring *ring = handle;
    mock_require(reduces(type, op), "a ring does not have that reduction");
    size_t len = count * (fsp_element_is_wide(type) ? 8 : 4),
           kept = root == FSP_RING_ALL || root == ring->rank ? len : 0;
    struct fsp_ring_transfer transfers[MOST_MEMBERS] = {{0}};
    void *received[MOST_MEMBERS] = {NULL};
    for (int peer = 0; peer < ring->size; peer++)
        transfers[peer] = (struct fsp_ring_transfer){send, NULL, root == FSP_RING_ALL || root == peer ? len : 0, kept};
    pass(ring, stream, transfers, received);
    for (int peer = 1; peer < ring->size; peer++) {
        mock_combine(type, op, received[0], received[peer], kept ? count : 0);
        free(received[peer]);
    }
    deliver(ring, stream, receive, received[0], kept);
    return 0;
}

static int broadcast(void *handle, void *stream, void *buffer, size_t len, int root)
{
    const struct ring *ring = handle;
    struct fsp_ring_transfer transfers[MOST_MEMBERS] = {{0}};
    for (int peer = 0; peer < ring->size; peer++)
        transfers[peer] =
            (struct fsp_ring_transfer){buffer, buffer, ring->rank == root ? len : 0, peer == root ? len : 0};
    return exchange(handle, stream, transfers, ring->size);
}

static int allgather(void *handle, void *stream, const void *send, void *receive, size_t len)
{
    const struct ring *ring = handle;
    struct fsp_ring_transfer transfers[MOST_MEMBERS] = {{0}};
    for (int peer = 0; peer < ring->size; peer++)
        transfers[peer] = (struct fsp_ring_transfer){send, (char *)receive + (size_t)peer * len, len, len};
    return exchange(handle, stream, transfers, ring->size);
}

const struct fsp_gpu_ring fsp_gpu_ring = {
    .version = FSP_GPU_VERSION,
    .describe = describe,
    .explain = explain,
    .reduces = reduces,
    .inspect = inspect,
    .make_id = make_id,
    .create = create,
    .destroy = destroy,
    .health = health,
    .reduce = reduce,
    .broadcast = broadcast,
    .allgather = allgather,
    .exchange = exchange,
};
