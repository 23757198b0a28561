/* An allreduce by recursive doubling, of which a barrier is the empty case. Each message starts with a summary, so that
 * a failure, a mismatch or a loss reaches every member on the way. */
#include "runtime/collective/nonblocking.h"

#include "runtime/collective/links.h"
#include "runtime/collective/operator.h"
#include "runtime/collective/reduce.h"
#include "runtime/departure.h"
#include "runtime/gpu/team.h"
#include "runtime/transport/far.h"

#include <farspan/collective.h>

#include <limits.h>
#include <stdlib.h>

struct summary {
    alignas(16) struct fsp_call call; /* Of `rank`, the lowest member so far. */
    struct fsp_call other;            /* Of `culprit`, after a mismatch. */
    int rank, culprit;
    farspan_status status;
    int lost; /* A rank of the job, or -1. */
};

struct fsp_collective {
    farspan_request request; /* First, so that freeing it frees the whole. */
    LIST_ENTRY(fsp_collective) link;
    struct fsp_route route;
    int number; /* Of the step. */
    struct fsp_step step;
    farspan_request sending, receiving;
    void *receive;
    size_t count, len; /* `len` is that of a message. */
    farspan_operator op;
    struct summary *ours, *theirs; /* Each has the data behind it. */
    alignas(16) char messages[];
};

static void post_step(struct fsp_collective *collective)
{
    struct fsp_route *route = &collective->route;
    if ((route->peer = collective->step.from) >= 0)
        fsp_receive_post(route, collective->theirs, collective->len, &collective->receiving);
    if ((route->peer = collective->step.to) >= 0)
        fsp_send_post(route, collective->ours, collective->len, FARSPAN_SEND_STANDARD, &collective->sending);
    int partner = collective->step.from >= 0 ? collective->step.from : collective->step.to;
    if (partner >= 0) /* See `server`. */
        atomic_store_explicit(&collective->request.server, route->team->members[partner], memory_order_seq_cst);
}

static bool step_is_over(const struct fsp_collective *collective)
{
    return (collective->step.from < 0 || fsp_request_is_done(&collective->receiving)) &&
           (collective->step.to < 0 || fsp_request_is_done(&collective->sending));
}

/* Both partners come to the same summary. */
static void merge(struct summary *ours, const struct summary *theirs)
{
    struct summary lower = theirs->rank <= ours->rank ? *theirs : *ours,
                   higher = theirs->rank <= ours->rank ? *ours : *theirs;
    if (lower.status == FARSPAN_OK && higher.status != FARSPAN_OK) {
        lower.status = higher.status;
        lower.culprit = higher.culprit;
        lower.other = higher.other;
    }
    if ((lower.status == FARSPAN_OK || (lower.status == FARSPAN_ERR_MISMATCH && lower.culprit >= higher.rank)) &&
        (lower.call.id != higher.call.id || memcmp(lower.call.args, higher.call.args, sizeof lower.call.args) != 0)) {
        lower.status = FARSPAN_ERR_MISMATCH;
        lower.culprit = higher.rank;
        lower.other = higher.call;
    }
    lower.lost = lower.lost >= 0 ? lower.lost : higher.lost;
    *ours = lower;
}

static void end_step(struct fsp_collective *collective)
{
    struct summary *ours = collective->ours;
    if (collective->step.to >= 0 && collective->sending.status == FARSPAN_ERR_PEER_LOST)
        ours->lost = collective->sending.lost;
    if (collective->step.from < 0)
        return;
    if (collective->receiving.status == FARSPAN_ERR_PEER_LOST) {
        ours->lost = collective->receiving.lost;
        return;
    }
    merge(ours, collective->theirs);
    if (ours->status == FARSPAN_OK && ours->lost < 0)
        fsp_step_combine(collective->step, ours + 1, collective->theirs + 1, collective->count, &collective->op);
}

/* This may run on any thread, whose own last error it then replaces. */
static void conclude(struct fsp_collective *collective)
{
    const struct summary *summary = collective->ours;
    farspan_request *request = &collective->request;
    LIST_REMOVE(collective, link);
    if (summary->lost >= 0) {
        free(request->message);
        request->message = NULL;
        fsp_request_lose(request, summary->lost);
        return;
    }
    if (summary->status == FARSPAN_OK) {
        fsp_copy(collective->receive, summary + 1, collective->len - sizeof *summary);
    } else if (!request->message) {
        if (summary->status == FARSPAN_ERR_MISMATCH)
            fsp_compare_calls(summary->rank, &summary->call, summary->culprit, &summary->other);
        else
            farspan_fail(summary->status, "%s: it failed on rank %d", request->call, summary->culprit);
        request->message = strdup(farspan_last_error());
    }
    fsp_request_complete(request, summary->status);
}

/* Returns whether it has finished, after which its owner may free it. */
static bool advance(struct fsp_collective *collective)
{
    const farspan_team *team = collective->route.team;
    while (step_is_over(collective)) {
        end_step(collective);
        if (!fsp_butterfly_step(team->size, team->rank, ++collective->number, &collective->step)) {
            conclude(collective);
            return true;
        }
        post_step(collective);
    }
    return false;
}

bool fsp_advance_collectives(struct fsp_endpoint *endpoint)
{
    bool any = false;
    while (fsp_is_stirred(endpoint) && pthread_mutex_trylock(&endpoint->collectives_lock) == 0) {
        atomic_store_explicit(&endpoint->stirred, false, memory_order_seq_cst);
        for (struct fsp_collective *collective = LIST_FIRST(&endpoint->collectives), *next; collective;
             collective = next) {
            next = LIST_NEXT(collective, link);
            advance(collective);
        }
        pthread_mutex_unlock(&endpoint->collectives_lock);
        atomic_thread_fence(memory_order_seq_cst); /* A thread that failed to take the lock has left it stirred. */
        any = true;
    }
    return any;
}

static void unlock_and_advance(struct fsp_endpoint *endpoint)
{
    pthread_mutex_unlock(&endpoint->collectives_lock);
    atomic_thread_fence(memory_order_seq_cst); /* As above. */
    fsp_advance_collectives(endpoint);
}

void fsp_collective_abandon(farspan_request *request, int lost)
{
    struct fsp_collective *collective = FSP_CONTAINER(request, struct fsp_collective, request);
    pthread_mutex_lock(&request->endpoint->collectives_lock);
    if (!fsp_request_is_done(request) && !advance(collective) &&
        (atomic_load_explicit(&request->server, memory_order_seq_cst) == lost ||
         (fsp_has_ended(lost) && fsp_state_of(lost) == FARSPAN_RANK_FAILED))) {
        if (collective->step.from >= 0)
            fsp_request_abandon(&collective->receiving, lost);
        if (collective->step.to >= 0)
            fsp_request_abandon(&collective->sending, lost);
    }
    unlock_and_advance(request->endpoint);
}

static struct fsp_collective *allocate(size_t data_len)
{
    size_t len = sizeof(struct summary) + data_len, room = fsp_round_up(len, 16);
    struct fsp_collective *collective = data_len < SIZE_MAX / 4 ? malloc(sizeof *collective + 2 * room) : NULL;
    if (collective) {
        *collective = (struct fsp_collective){.len = len, .number = -1, .step = {.to = -1, .from = -1}};
        collective->ours = (struct summary *)collective->messages;
        collective->theirs = (struct summary *)(collective->messages + room);
    }
    return collective;
}

/* A member with a failure of its own takes part all the same, with no data. */
static farspan_status start(farspan_team *team, const struct fsp_call *call, farspan_status status, const void *send,
                            void *receive, size_t count, const farspan_operator *op, farspan_request **request)
{
    const char *name = fsp_call_name(call);
    if (!request)
        return fsp_check_output(name, request);
    size_t len = status == FARSPAN_OK && count > 0 ? count * op->size : 0;
    struct fsp_collective *collective = allocate(len);
    if (!collective) {
        status = farspan_fail(FARSPAN_ERR_NOMEM, "%s: no memory for two copies of %zu bytes", name, len);
        if (!(collective = allocate(len = 0)))
            return status;
    }
    fsp_request_init(&collective->request, FSP_REQUEST_COLLECTIVE, name, team->endpoint);
    fsp_request_hold(&collective->request, team);
    collective->route = (struct fsp_route){.call = name,
                                           .team = team,
                                           .channel = FSP_CHANNEL_NONBLOCKING,
                                           .peer = team->rank,
                                           .tag = (int)(team->started++ & INT_MAX)};
    collective->request.need = fsp_route_need(&collective->route);
    collective->request.message = status == FARSPAN_OK ? NULL : strdup(farspan_last_error());
    *collective->ours =
        (struct summary){.call = *call, .rank = team->rank, .culprit = team->rank, .status = status, .lost = -1};
    if (len > 0) {
        collective->receive = receive;
        collective->count = count;
        collective->op = *op;
        memcpy(collective->ours + 1, send, len);
    }
    pthread_mutex_lock(&team->endpoint->collectives_lock);
    LIST_INSERT_HEAD(&team->endpoint->collectives, collective, link);
    advance(collective);
    unlock_and_advance(team->endpoint);
    *request = &collective->request;
    return FARSPAN_OK;
}

/* The same for memory of any space. */
static farspan_status start_anywhere(farspan_team *team, const struct fsp_call *call, farspan_status status,
                                     const void *send, void *receive, size_t count, const farspan_operator *op,
                                     farspan_request **request)
{
    if (!fsp_may_stage(team) || status != FARSPAN_OK)
        return start(team, call, status, send, receive, count, op, request);
    const char *name = fsp_call_name(call);
    struct fsp_stage stages[2] = {{0}};
    status = fsp_stage_reduction(name, team, &send, &receive, op ? count * op->size : 0, stages);
    status = start(team, call, status, send, receive, count, op, request);
    (void)fsp_stage_close(name, &stages[0], 0);
    if (status == FARSPAN_OK)
        (*request)->stage = stages[1];
    else
        (void)fsp_stage_close(name, &stages[1], 0);
    return status;
}

farspan_status farspan_barrier_start(farspan_team *team, farspan_request **request)
{
    farspan_status status = fsp_team_check(team, __func__);
    if (status != FARSPAN_OK)
        return status;
    if (!team->circle)
        fsp_flush_living(__func__);
    return start_anywhere(team, &(struct fsp_call){FSP_CALL_BARRIER_START, {0}}, status, NULL, NULL, 0, NULL, request);
}

farspan_status farspan_allreduce_start(farspan_team *team, const void *send, void *receive, size_t count,
                                       farspan_type type, farspan_op op, farspan_request **request)
{
    farspan_status status = fsp_team_check(team, __func__);
    if (status != FARSPAN_OK)
        return status;
    farspan_operator standard;
    if ((status = fsp_operator_of(__func__, type, op, &standard)) == FARSPAN_OK)
        status = fsp_check_reduction(team, __func__, send, receive, true, count, &standard);
    struct fsp_call call = {FSP_CALL_ALLREDUCE_START, {count, fsp_operation(type, op)}};
    return start_anywhere(team, &call, status, send, receive, count, &standard, request);
}

farspan_status farspan_allreduce_with_start(farspan_team *team, const void *send, void *receive, size_t count,
                                            const farspan_operator *op, farspan_request **request)
{
    farspan_status status = fsp_team_check(team, __func__);
    if (status != FARSPAN_OK)
        return status;
    status = fsp_check_reduction(team, __func__, send, receive, true, count, op);
    struct fsp_call call = {FSP_CALL_ALLREDUCE_WITH_START, {count, op ? op->size : 0}};
    return start_anywhere(team, &call, status, send, receive, count, op, request);
}
