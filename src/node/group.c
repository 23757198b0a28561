#include "node/group.h"

#include "node/presence.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define STAGE_SIZE (64 * FSP_KIB)

/* What a member says in a round. The barrier orders it before its readers. */
struct note {
    alignas(FSP_LINE) uint64_t round; /* Plus 1. An older value means that the member is in a plain barrier. */
    uint64_t args[2];
    farspan_status status;
    char call[FSP_CALL_NAME_SIZE];
};

struct fsp_group_memory {
    alignas(FSP_LINE) _Atomic uint64_t arrived;  /* Arrivals ever: round r is complete at (r + 1) * size. */
    alignas(FSP_LINE) _Atomic uint64_t released; /* `arrived` as of the last complete round. */
    alignas(FSP_LINE) struct fsp_event completed;
    alignas(FSP_LINE) char stage[2][STAGE_SIZE];
    struct note notes[][2];
    /* Then two messages a member, apart from the notes so that their pages stay untouched until a failure. */
};

size_t fsp_group_memory_size(int size)
{
    return sizeof(struct fsp_group_memory) + (size_t)size * 2 * (sizeof(struct note) + FSP_MESSAGE_SIZE);
}

static char *message_of(const struct fsp_group *group, int member, uint64_t round)
{
    return (char *)&group->memory->notes[group->size] + ((size_t)member * 2 + round % 2) * FSP_MESSAGE_SIZE;
}

void fsp_group_init(struct fsp_group *group, struct fsp_node *node, struct fsp_group_memory *memory)
{
    int size = node->control->size;
    /* Relaxed is enough: others may have arrived already, but no round can complete without us. */
    uint64_t arrived = atomic_load_explicit(&memory->arrived, memory_order_relaxed);
    *group = (struct fsp_group){
        .node = node, .memory = memory, .rank = node->rank, .size = size, .round = arrived / (uint64_t)size};
}

void fsp_group_barrier(struct fsp_group *group, const char *call)
{
    struct fsp_group_memory *memory = group->memory;
    uint64_t complete = ++group->round * (uint64_t)group->size;
    /* A lone waiter watches the counter itself, which saves one trip of a cache line. More would slow the arrivals. */
    _Atomic uint64_t *watched = group->size == 2 ? &memory->arrived : &memory->released;
    /* The chain of additions carries every member's earlier writes to the last, and `watched` carries them back. */
    if (atomic_fetch_add_explicit(&memory->arrived, 1, memory_order_seq_cst) + 1 == complete) {
        if (watched == &memory->released)
            atomic_store_explicit(watched, complete, memory_order_seq_cst);
        fsp_event_notify(&memory->completed);
        return;
    }
    struct fsp_wait wait = fsp_wait_start(group->node, call, FSP_NEEDS_ALL, &memory->completed, &group->node->policy);
    while (atomic_load_explicit(watched, memory_order_seq_cst) < complete)
        fsp_wait_pause(&wait);
    fsp_wait_end(&wait);
}

static const char *call_in(const struct note *note, uint64_t round)
{
    return note->round == round + 1 ? note->call : "farspan_barrier";
}

static farspan_status compare_notes(const struct fsp_group *group, const struct fsp_call *call, uint64_t round)
{
    const struct note *first = &group->memory->notes[0][round % 2];
    for (int member = 0; member < group->size; member++) {
        const struct note *note = &group->memory->notes[member][round % 2];
        if (note->round == round + 1 && note->status != FARSPAN_OK)
            return farspan_fail(note->status, "%s", message_of(group, member, round));
    }
    for (int member = 1; member < group->size; member++) {
        const struct note *note = &group->memory->notes[member][round % 2];
        if (strcmp(call_in(first, round), call_in(note, round)) != 0)
            return farspan_fail(FARSPAN_ERR_MISMATCH, "rank 0 called %s while rank %d called %s", call_in(first, round),
                                member, call_in(note, round));
    }
    for (int member = 1; member < group->size; member++) {
        const struct note *note = &group->memory->notes[member][round % 2];
        for (int i = 0; i < 2; i++)
            if (note->args[i] != first->args[i])
                return farspan_fail(FARSPAN_ERR_MISMATCH,
                                    "%s: the %s is %" PRIu64 " on rank 0 but %" PRIu64 " on rank %d", call->name,
                                    call->args[i].name, first->args[i], note->args[i], member);
    }
    return FARSPAN_OK;
}

farspan_status fsp_group_agree(struct fsp_group *group, const struct fsp_call *call, farspan_status status)
{
    uint64_t round = group->round;
    struct note note = {.round = round + 1, .args = {call->args[0].value, call->args[1].value}, .status = status};
    memcpy(note.call, call->name, strnlen(call->name, sizeof note.call - 1));
    group->memory->notes[group->rank][round % 2] = note;
    if (status != FARSPAN_OK)
        snprintf(message_of(group, group->rank, round), FSP_MESSAGE_SIZE, "%s", farspan_last_error());
    fsp_group_barrier(group, call->name);
    return compare_notes(group, call, round);
}

farspan_status fsp_group_broadcast(struct fsp_group *group, const struct fsp_call *call, farspan_status status,
                                   void *buffer, size_t len, int root)
{
    if (status != FARSPAN_OK || len == 0 || group->size == 1)
        return fsp_group_agree(group, call, status);
    /* The root fills one stage while the others empty the other. */
    for (size_t done = 0; done < len; done += STAGE_SIZE) {
        char *stage = group->memory->stage[group->round % 2], *piece = (char *)buffer + done;
        size_t size = fsp_min(len - done, STAGE_SIZE);
        if (group->rank == root)
            memcpy(stage, piece, size);
        if (done > 0)
            fsp_group_barrier(group, call->name);
        else if ((status = fsp_group_agree(group, call, status)) != FARSPAN_OK)
            return status;
        if (group->rank != root)
            memcpy(piece, stage, size);
    }
    return FARSPAN_OK;
}
