#include "runtime/memory/arena.h"
#include "base/testing.h"

#include <stdlib.h>

enum { CAPACITY = 1 << 14, SLOTS = 300, STEPS = 30000 };

/* The reference: which units are allocated. */
static bool taken[CAPACITY];

static void mark(size_t offset, size_t size, bool value)
{
    assert_true(offset + size <= CAPACITY);
    for (size_t i = offset; i < offset + size; i++) {
        assert_true(taken[i] != value);
        taken[i] = value;
    }
}

static bool reference_has_room(size_t size, size_t alignment)
{
    size_t run = 0;
    for (size_t i = CAPACITY; i-- > 0;) {
        run = taken[i] ? 0 : run + 1;
        if (run >= size && i % alignment == 0)
            return true;
    }
    return false;
}

static struct fsp_block *allocate(struct fsp_arena *arena, size_t size, size_t alignment)
{
    size_t offset;
    struct fsp_block *hole = fsp_arena_find(arena, size, alignment, &offset);
    if (!hole) {
        assert_false(reference_has_room(size, alignment));
        return NULL;
    }
    assert_int_equal(offset % alignment, 0);
    fsp_arena_take(arena, hole, offset, size);
    mark(offset, size, true);
    assert_true(fsp_arena_top(arena) >= offset + size);
    return fsp_arena_lookup(arena, offset);
}

static void release(struct fsp_arena *arena, struct fsp_block *block)
{
    size_t offset = block->offset;
    mark(offset, block->size, false);
    fsp_arena_release(arena, block);
    assert_null(fsp_arena_lookup(arena, offset));
}

static void blocks_never_overlap_and_room_is_never_missed(void **state)
{
    (void)state;
    struct fsp_arena arena;
    struct fsp_block *blocks[SLOTS] = {0};
    fsp_arena_init(&arena, CAPACITY);
    srandom(1);
    int refusals = 0;
    for (int step = 0; step < STEPS; step++) {
        struct fsp_block **block = &blocks[random() % SLOTS];
        size_t size = 1 + (size_t)random() % 200;
        assert_ok(fsp_arena_prepare(&arena));
        if (!*block) {
            *block = allocate(&arena, size, (size_t)1 << random() % 8);
            refusals += !*block;
        } else if (step % 2 && size <= fsp_arena_room(*block)) {
            mark((*block)->offset, (*block)->size, false);
            fsp_arena_resize(&arena, *block, size);
            mark((*block)->offset, size, true);
        } else {
            release(&arena, *block);
            *block = NULL;
        }
    }
    assert_true(refusals > 0);
    for (int i = 0; i < SLOTS; i++)
        if (blocks[i])
            release(&arena, blocks[i]);
    assert_int_equal(fsp_arena_top(&arena), 0);
    assert_ok(fsp_arena_prepare(&arena));
    assert_non_null(allocate(&arena, CAPACITY, 1));
    fsp_arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_never_overlap_and_room_is_never_missed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
