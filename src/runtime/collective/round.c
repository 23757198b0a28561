#include "runtime/collective/round.h"

#include "runtime/onesided/access.h"
#include "runtime/wait.h"

/* Up to this many members watch each other's cells, which takes one trip of a cache line. More count their arrivals. */
enum { MOST_WATCHED = 4, COUNT_BITS = 16 };

static struct fsp_wait start_wait(farspan_team *team, const struct fsp_call *call)
{
    struct fsp_need need = {.kind = FSP_NEEDS_GROUP, .team = team, .collective = true};
    struct fsp_wait wait = fsp_wait_start(team->endpoint, fsp_call_name(call), need);
    wait.waiter.event = &team->local.memory->completed;
    return wait;
}

static farspan_status end_wait(farspan_team *team, struct fsp_wait *wait, farspan_status status)
{
    fsp_wait_end(wait);
    if (status != FARSPAN_OK)
        team->lost = wait->lost;
    return status;
}

static FSP_NOINLINE farspan_status await_member(farspan_team *team, const struct fsp_call *call, int member)
{
    farspan_status status = FARSPAN_OK;
    struct fsp_wait wait = start_wait(team, call);
    while (!fsp_group_has_arrived(&team->local, member) && (status = fsp_wait_pause(&wait)) == FARSPAN_OK)
        ;
    return end_wait(team, &wait, status);
}

/* Most waits of a busy job end within the time of a few cache misses. This looks more often than a full wait can. */
static inline bool arrives_soon(const farspan_team *team, int member)
{
    for (int looks = team->endpoint->policy->spin_ns > 0 ? FSP_QUICK_LOOKS : 1; looks > 0; looks--)
        if (fsp_group_has_arrived(&team->local, member))
            return true;
    return false;
}

static farspan_status watch_cells(farspan_team *team, const struct fsp_call *call, bool *alike)
{
    const struct fsp_group *group = &team->local;
    for (int member = 0; member < group->size; member++) {
        if (member == group->rank)
            continue;
        if (!arrives_soon(team, member) && await_member(team, call, member) != FARSPAN_OK)
            return FARSPAN_ERR_PEER_LOST;
        const struct fsp_note *note = &group->memory->cells[member][group->round % 2].note;
        *alike &= note->status == FARSPAN_OK && note->call == call->id && note->args[0] == call->args[0] &&
                  note->args[1] == call->args[1] && note->args[2] == call->args[2];
    }
    /* Only now, so that our store and our loads were under way together. Whoever arrives last gets here without
     * sleeping. */
    fsp_full_fence();
    fsp_event_notify(&group->memory->completed);
    return FARSPAN_OK;
}

static uint64_t hash_of(const struct fsp_call *call, uint64_t salt)
{
    uint64_t hash = call->id + (salt << 16);
    for (int i = 0; i < 4; i++) {
        hash = (hash + (i < 3 ? call->args[i] : 0) + 1) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash;
}

/* Each member adds 1 and its note's hash, so the last one knows from the sum whether all were alike. The chain of
 * additions carries every member's earlier writes to the last, and `released` carries them back. */
static farspan_status count_arrivals(farspan_team *team, const struct fsp_call *call, bool *alike)
{
    const struct fsp_group *group = &team->local;
    struct fsp_group_memory *memory = group->memory;
    uint64_t share = hash_of(call, *alike ? 0 : (uint64_t)group->rank + 1) << COUNT_BITS | 1, released;
    uint64_t sum = atomic_fetch_add_explicit(&memory->arrived, share, memory_order_seq_cst) + share;
    if (sum % (1 << COUNT_BITS) == (uint64_t)group->size) {
        *alike &= sum == share * (uint64_t)group->size;
        atomic_store_explicit(&memory->arrived, 0, memory_order_relaxed); /* Nobody adds again before the release. */
        atomic_store_explicit(&memory->released, (uint64_t)group->round << 1 | !*alike, memory_order_seq_cst);
        fsp_event_notify(&memory->completed);
        return FARSPAN_OK;
    }
    farspan_status status = FARSPAN_OK;
    struct fsp_wait wait = start_wait(team, call);
    while ((released = atomic_load_explicit(&memory->released, memory_order_seq_cst)) >> 1 != group->round &&
           (status = fsp_wait_pause(&wait)) == FARSPAN_OK)
        ;
    *alike = !(released & 1);
    return end_wait(team, &wait, status);
}

farspan_status fsp_group_round(farspan_team *team, const struct fsp_call *call, farspan_status status, bool *alike)
{
    struct fsp_group *group = &team->local;
    *alike = status == FARSPAN_OK;
    if (group->size == 1)
        return FARSPAN_OK;
    struct fsp_note *note = &group->memory->cells[group->rank][++group->round % 2].note;
    memcpy(note->args, call->args, sizeof note->args);
    note->call = (uint16_t)call->id;
    note->status = (uint16_t)status;
    atomic_store_explicit(&note->round, group->round, memory_order_release); /* Pairs with fsp_group_has_arrived(). */
    return group->size <= MOST_WATCHED ? watch_cells(team, call, alike) : count_arrivals(team, call, alike);
}
