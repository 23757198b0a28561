#include "runtime/collective/pairwise.h"

#include "runtime/collective/reduce.h"
#include "runtime/message/match.h"

#include <stdlib.h>

farspan_status fsp_prepare_pieces(const farspan_team *team, const char *call, struct fsp_pieces *pieces, size_t *total,
                                  size_t **made)
{
    if (!pieces->lens)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: the lengths on rank %d are NULL", call, team->rank);
    if (!pieces->offsets && !(pieces->offsets = *made = malloc((size_t)team->size * sizeof **made)))
        return farspan_fail(FARSPAN_ERR_NOMEM, "%s: no memory for %d offsets", call, team->size);
    *total = 0;
    for (int rank = 0; rank < team->size; rank++) {
        if (*made)
            (*made)[rank] = *total;
        if (pieces->lens[rank] > FSP_LONGEST_BUFFER - *total ||
            pieces->offsets[rank] > FSP_LONGEST_BUFFER - pieces->lens[rank])
            return farspan_fail(FARSPAN_ERR_ARG, "%s: the length or the offset for rank %d overflows on rank %d", call,
                                rank, team->rank);
        *total += pieces->lens[rank];
    }
    return fsp_check_memory(team, call, pieces->base, *total, 1);
}

static farspan_status prepare_side(const farspan_team *team, const char *call, struct fsp_side *side, bool varying,
                                   size_t **made)
{
    size_t total;
    if (side->kind == FSP_EVERY && varying)
        return fsp_prepare_pieces(team, call, &side->pieces, &total, made);
    return fsp_check_memory(team, call, side->pieces.base, side->kind == FSP_EVERY ? (size_t)team->size : side->kind,
                            side->pieces.len);
}

static bool has_piece(const struct fsp_side *side, int rank)
{
    return side->kind == FSP_EVERY || (side->kind == FSP_SINGLE && side->peer == rank);
}

static char *piece_of(const struct fsp_side *side, int rank)
{
    return side->kind == FSP_SINGLE ? side->pieces.base : fsp_piece(&side->pieces, rank);
}

static farspan_status compare_lengths(const char *call, int from, size_t sent, int to, size_t expected)
{
    if (sent == expected)
        return FARSPAN_OK;
    return farspan_fail(FARSPAN_ERR_MISMATCH, "%s: rank %d sends %zu bytes to rank %d, which expects %zu", call, from,
                        sent, to, expected);
}

/* Members start at different peers, so that no one of them is sent to by all at once. */
static size_t post(farspan_team *team, const char *call, const struct fsp_side *send, const struct fsp_side *receive,
                   farspan_request *requests)
{
    struct fsp_route route = {.call = call, .team = team, .channel = FSP_CHANNEL_COLLECTIVE};
    size_t count = 0;
    for (int step = 1; step < team->size; step++)
        if (has_piece(receive, route.peer = (team->rank - step + team->size) % team->size))
            fsp_receive_post(&route, piece_of(receive, route.peer), fsp_piece_len(&receive->pieces, route.peer),
                             &requests[count++]);
    for (int step = 1; step < team->size; step++)
        if (has_piece(send, route.peer = (team->rank + step) % team->size))
            fsp_send_post(&route, piece_of(send, route.peer), fsp_piece_len(&send->pieces, route.peer),
                          FARSPAN_SEND_STANDARD, &requests[count++]);
    return count;
}

static farspan_status exchange(farspan_team *team, const char *call, const struct fsp_side *send,
                               const struct fsp_side *receive, farspan_request *requests)
{
    size_t count = post(team, call, send, receive, requests);
    int rank = team->rank;
    bool keeps = has_piece(send, rank) && has_piece(receive, rank);
    size_t sent = keeps ? fsp_piece_len(&send->pieces, rank) : 0,
           expected = keeps ? fsp_piece_len(&receive->pieces, rank) : 0;
    if (sent == expected && sent > 0 && piece_of(receive, rank) != piece_of(send, rank))
        memcpy(piece_of(receive, rank), piece_of(send, rank), sent);
    for (farspan_request *request = requests; request < requests + count; request++)
        if (fsp_request_finish(request, NULL) == FARSPAN_ERR_PEER_LOST)
            team->lost = request->lost;
    if (team->lost >= 0)
        return FARSPAN_ERR_PEER_LOST;
    farspan_status status = compare_lengths(call, rank, sent, rank, expected);
    for (farspan_request *request = requests; request < requests + count && status == FARSPAN_OK; request++)
        if (request->kind == FSP_REQUEST_RECEIVE)
            status = compare_lengths(call, request->info.source, request->info.length, rank, request->capacity);
    return status;
}

farspan_status fsp_pairwise_exchange(farspan_team *team, const struct fsp_call *call, farspan_status status,
                                     struct fsp_side send, struct fsp_side receive, bool varying)
{
    const char *name = fsp_call_name(call);
    size_t *made[2] = {NULL, NULL};
    size_t most =
        (send.kind == FSP_EVERY ? (size_t)team->size : 1) + (receive.kind == FSP_EVERY ? (size_t)team->size : 1);
    farspan_request *requests = malloc(most * sizeof *requests);
    if (status == FARSPAN_OK && !requests)
        status = farspan_fail(FARSPAN_ERR_NOMEM, "%s: no memory for %zu requests", name, most);
    if (status == FARSPAN_OK && (status = prepare_side(team, name, &send, varying, &made[0])) == FARSPAN_OK)
        status = prepare_side(team, name, &receive, varying, &made[1]);
    if ((status = fsp_team_agree(team, call, status)) == FARSPAN_OK) {
        status = exchange(team, name, &send, &receive, requests);
        if (varying)
            status = fsp_team_agree(team, call, status);
    }
    free(requests);
    free(made[0]);
    free(made[1]);
    return status;
}
