/* Each call plans locally without changing anything, agrees with the other ranks, and only then acts. */
#include <farspan/heap.h>

#include "base/settings.h"
#include "node/budget.h"
#include "runtime/arena.h"
#include "runtime/job.h"
#include "runtime/team.h"

#include <string.h>

/* From this size on, pages are given back to the system rather than kept or cleared. */
#define DISCARD_SIZE FSP_MIB

static struct fsp_arena arena;
static bool capped; /* By the setting, rather than by the address space. */

/* Where a new block will go. */
struct plan {
    struct fsp_block *hole;
    size_t offset, size;
};

farspan_status fsp_heap_open(void)
{
    size_t cap, stride = fsp_job.node.control->heap_stride;
    farspan_status status = fsp_setting_number(FSP_SETTING_HEAP_SIZE, &cap);
    if (status != FARSPAN_OK)
        return status;
    capped = cap > 0 && cap <= stride;
    fsp_arena_init(&arena, capped ? fsp_round_up(cap, FARSPAN_HEAP_ALIGNMENT) : stride);
    return FARSPAN_OK;
}

void fsp_heap_close(void)
{
    fsp_arena_destroy(&arena);
    atomic_store_explicit(&fsp_job.heap_top, 0, memory_order_relaxed); /* See `heap_top`. */
}

static farspan_status agree(const struct fsp_call *call, farspan_status status)
{
    return fsp_team_agree(farspan_team_world(), call, status);
}

/* Records that a block went from `old_size` to `new_size` bytes. */
static void account(size_t old_size, size_t new_size)
{
    size_t ranks = (size_t)fsp_job.node.control->size;
    fsp_budget_take(&fsp_job.node, new_size * ranks);
    fsp_budget_return(&fsp_job.node, old_size * ranks);
    atomic_store_explicit(&fsp_job.heap_top, fsp_arena_top(&arena), memory_order_relaxed); /* See `heap_top`. */
}

static farspan_status check_budget(const char *call, size_t size)
{
    return fsp_budget_check(&fsp_job.node, call, size, fsp_job.node.control->size);
}

static farspan_status plan_block(const char *call, size_t size, size_t alignment, struct plan *plan)
{
    farspan_status status = fsp_arena_prepare(&arena);
    if (status == FARSPAN_OK)
        status = check_budget(call, size);
    if (status != FARSPAN_OK)
        return status;
    if (size <= arena.capacity) {
        plan->size = fsp_round_up(size, FARSPAN_HEAP_ALIGNMENT);
        plan->hole = fsp_arena_find(&arena, plan->size, alignment, &plan->offset);
    }
    if (!plan->hole)
        return farspan_fail(FARSPAN_ERR_NOMEM, "%s: no room for %zu bytes in a heap of %zu, %s", call, size,
                            arena.capacity,
                            capped ? "the cap that FARSPAN_HEAP_SIZE sets"
                                   : "all that the machine's memory, `ulimit -v` and `ulimit -f` allow");
    return fsp_node_commit_heap(&fsp_job.node, plan->offset + plan->size);
}

static char *take_block(const struct plan *plan)
{
    if (!plan->hole)
        return NULL;
    fsp_arena_take(&arena, plan->hole, plan->offset, plan->size);
    account(0, plan->size);
    return fsp_job.heap + plan->offset;
}

static void discard_if_large(size_t offset, size_t size)
{
    if (size >= DISCARD_SIZE)
        fsp_node_discard(&fsp_job.node, fsp_job.heap + offset, size);
}

static void release_block(struct fsp_block *block)
{
    size_t size = block->size;
    discard_if_large(block->offset, size);
    fsp_arena_release(&arena, block);
    account(size, 0);
}

static farspan_status find_block(const char *call, const void *address, struct fsp_block **block)
{
    *block = address ? fsp_arena_lookup(&arena, (uintptr_t)address - (uintptr_t)fsp_job.heap) : NULL;
    if (address && !*block)
        return farspan_fail(FARSPAN_ERR_NOT_SYMMETRIC, "%s: %p on rank %d is not the start of a live heap block", call,
                            address, fsp_job.rank);
    return FARSPAN_OK;
}

/* Names a block to the other ranks. */
static uint64_t offset_of(const struct fsp_block *block)
{
    return block ? block->offset : UINT64_MAX;
}

static farspan_status check_output(const char *call, void **output)
{
    return output ? FARSPAN_OK : farspan_fail(FARSPAN_ERR_ARG, "%s: the output is NULL on rank %d", call, fsp_job.rank);
}

static farspan_status check_alignment(const char *call, size_t alignment)
{
    size_t largest = fsp_node_heap_alignment(&fsp_job.node);
    if (alignment == 0 || (alignment & (alignment - 1)) != 0)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: the alignment %zu is not a power of two", call, alignment);
    if (alignment > largest)
        return farspan_fail(FARSPAN_ERR_LIMIT, "%s: the alignment %zu is above the limit of %zu", call, alignment,
                            largest);
    return FARSPAN_OK;
}

static farspan_status allocate(const char *call, size_t alignment, size_t count, size_t element, bool zeroed,
                               void **block)
{
    farspan_status status = fsp_job_check(call);
    if (status != FARSPAN_OK)
        return status;
    size_t size;
    if (__builtin_mul_overflow(count, element, &size))
        status =
            farspan_fail(FARSPAN_ERR_NOMEM, "%s: %zu elements of %zu bytes overflow a size_t", call, count, element);
    if (status == FARSPAN_OK)
        status = check_output(call, block);
    if (status == FARSPAN_OK)
        status = check_alignment(call, alignment);
    struct plan plan = {0};
    if (status == FARSPAN_OK && size > 0)
        status = plan_block(call, size, alignment, &plan);
    if (status == FARSPAN_OK && zeroed) { /* Before the barrier, after which others may put. */
        discard_if_large(plan.offset, plan.size);
        if (plan.size < DISCARD_SIZE)
            memset(fsp_job.heap + plan.offset, 0, plan.size);
    }
    status = agree(&(struct fsp_call){call, {{"size", size}, {"alignment", alignment}}}, status);
    if (status == FARSPAN_OK)
        *block = take_block(&plan);
    return status;
}

farspan_status farspan_heap_alloc(size_t size, void **block)
{
    return allocate(__func__, FARSPAN_HEAP_ALIGNMENT, 1, size, false, block);
}

farspan_status farspan_heap_alloc_zeroed(size_t count, size_t size, void **block)
{
    return allocate(__func__, FARSPAN_HEAP_ALIGNMENT, count, size, true, block);
}

farspan_status farspan_heap_alloc_aligned(size_t alignment, size_t size, void **block)
{
    return allocate(__func__, alignment, 1, size, false, block);
}

static farspan_status plan_resize(const char *call, const struct fsp_block *block, size_t size)
{
    farspan_status status = fsp_arena_prepare(&arena);
    if (status == FARSPAN_OK && size > block->size)
        status = check_budget(call, size - block->size);
    return status == FARSPAN_OK ? fsp_node_commit_heap(&fsp_job.node, block->offset + size) : status;
}

static void resize_block(struct fsp_block *block, size_t size)
{
    size_t old_size = block->size;
    size = fsp_round_up(size, FARSPAN_HEAP_ALIGNMENT);
    if (size < old_size)
        discard_if_large(block->offset + size, old_size - size);
    fsp_arena_resize(&arena, block, size);
    account(old_size, size);
}

farspan_status farspan_heap_realloc(void *block, size_t size, void **resized)
{
    farspan_status status = fsp_job_check(__func__);
    if (status != FARSPAN_OK)
        return status;
    struct fsp_block *old;
    status = find_block(__func__, block, &old);
    if (status == FARSPAN_OK)
        status = check_output(__func__, resized);
    bool in_place = old && size > 0 && size <= fsp_arena_room(old);
    struct plan plan = {0};
    if (status == FARSPAN_OK && size > 0)
        status =
            in_place ? plan_resize(__func__, old, size) : plan_block(__func__, size, FARSPAN_HEAP_ALIGNMENT, &plan);
    status = agree(&(struct fsp_call){__func__, {{"size", size}, {"block's offset", offset_of(old)}}}, status);
    if (status != FARSPAN_OK)
        return status;
    if (in_place) {
        resize_block(old, size);
        *resized = block;
        return FARSPAN_OK;
    }
    char *moved = take_block(&plan);
    if (old && moved) {
        memcpy(moved, block, old->size);
        fsp_team_barrier(farspan_team_world(), __func__); /* Nobody puts into a block that is still being copied. */
    }
    if (old)
        release_block(old);
    *resized = moved;
    return FARSPAN_OK;
}

farspan_status farspan_heap_free(void *block)
{
    farspan_status status = fsp_job_check(__func__);
    if (status != FARSPAN_OK)
        return status;
    struct fsp_block *old;
    status = find_block(__func__, block, &old);
    status = agree(&(struct fsp_call){__func__, {{"block's offset", offset_of(old)}}}, status);
    if (status == FARSPAN_OK && old)
        release_block(old);
    return status;
}
