/* Messages and non-blocking collectives on device memory. They pass through the host whole, so that they match and
 * are probed like any other. */
#include "runtime/gpu/team.h"

#include "exec/gpu/staging.h"

farspan_status fsp_stage_open(const char *call, const farspan_team *team, bool sends, void **buffer, size_t len,
                              struct fsp_stage *stage)
{
    farspan_status status = fsp_team_wait(call, team);
    if (status != FARSPAN_OK || len == 0 || !fsp_on_device(*buffer))
        return status;
    struct fsp_gpu_place place;
    void *host = NULL;
    status = fsp_memory_check(call, "buffer", *buffer, len, &place);
    if (status == FARSPAN_OK)
        status = fsp_staging_take(call, len, &host);
    if (status == FARSPAN_OK && sends)
        status = fsp_memory_copy(call, NULL, host, *buffer, len);
    if (status != FARSPAN_OK) {
        fsp_staging_give(host);
        return status;
    }
    *stage = (struct fsp_stage){.host = host, .device = *buffer, .capacity = sends ? 0 : len};
    *buffer = host;
    return FARSPAN_OK;
}

farspan_status fsp_stage_close(const char *call, struct fsp_stage *stage, size_t received)
{
    farspan_status status = fsp_memory_copy(call, NULL, stage->device, stage->host, fsp_min(received, stage->capacity));
    fsp_staging_give(stage->host);
    stage->host = NULL;
    return status;
}

farspan_status fsp_send_staged(const struct fsp_route *route, const void *buffer, size_t len)
{
    struct fsp_stage stage = {0};
    void *host = (void *)buffer;
    farspan_status status = fsp_stage_open(route->call, route->team, true, &host, len, &stage);
    if (status == FARSPAN_OK)
        status = fsp_send(route, host, len);
    fsp_staging_give(stage.host);
    return status;
}

farspan_status fsp_receive_staged(const struct fsp_route *route, void *buffer, size_t capacity,
                                  farspan_message_info *info)
{
    struct fsp_stage stage = {0};
    farspan_status status = fsp_stage_open(route->call, route->team, false, &buffer, capacity, &stage);
    if (status != FARSPAN_OK)
        return status;
    farspan_request request;
    fsp_receive_post(route, buffer, capacity, &request);
    request.stage = stage;
    return fsp_request_finish(&request, info);
}

farspan_status fsp_stage_reduction(const char *call, const farspan_team *team, const void **send, void **receive,
                                   size_t len, struct fsp_stage stages[2])
{
    void *source = (void *)*send;
    farspan_status status = fsp_stage_open(call, team, true, &source, len, &stages[0]);
    *send = source;
    return status != FARSPAN_OK ? status : fsp_stage_open(call, team, false, receive, len, &stages[1]);
}
