#include "engine/frames.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 1024 };

_Static_assert(_Alignof(max_align_t) >= FSP_FRAME_ALIGNMENT, "malloc() must align frames");

static bool make_room(struct fsp_frames *frames, size_t len)
{
    size_t size = fsp_frames_size(frames);
    if (frames->start > 0 && frames->start >= size) { /* So a byte is moved at most once for each that was dropped. */
        memmove(frames->data, frames->data + frames->start, size);
        frames->start = 0;
        frames->end = size;
    }
    if (len <= frames->capacity - frames->end)
        return true;
    size_t capacity = fsp_max(fsp_max(2 * frames->capacity, frames->end + len), LEAST_CAPACITY);
    char *data = realloc(frames->data, capacity);
    if (!data)
        return false;
    frames->data = data;
    frames->capacity = capacity;
    return true;
}

static char *extend(struct fsp_frames *frames, size_t len)
{
    if (len > frames->capacity - frames->end && !make_room(frames, len))
        return NULL;
    frames->end += len;
    return frames->data + frames->end - len;
}

bool fsp_frames_add(struct fsp_frames *frames, uint32_t kind, const struct fsp_packet *header, const void *payload,
                    size_t len)
{
    size_t size = fsp_frame_size(len);
    char *at = extend(frames, size);
    if (!at)
        return false;
    memset(at + size - FSP_FRAME_ALIGNMENT, 0, FSP_FRAME_ALIGNMENT); /* The padding must not carry old data away. */
    struct fsp_frame frame = {.kind = kind, .len = (uint32_t)len, .header = *header};
    memcpy(at, &frame, sizeof frame);
    if (len > 0)
        memcpy(at + sizeof frame, payload, len);
    return true;
}

bool fsp_frames_add_bytes(struct fsp_frames *frames, const void *bytes, size_t len)
{
    if (len == 0)
        return true;
    char *at = extend(frames, len);
    if (at)
        memcpy(at, bytes, len);
    return at != NULL;
}

const struct fsp_frame *fsp_frames_first(const struct fsp_frames *frames)
{
    if (fsp_frames_size(frames) < sizeof(struct fsp_frame))
        return NULL;
    const struct fsp_frame *frame = (const struct fsp_frame *)(frames->data + frames->start);
    return fsp_frames_size(frames) < fsp_frame_size(frame->len) ? NULL : frame;
}

void fsp_frames_drop(struct fsp_frames *frames, size_t len)
{
    frames->start += len;
    if (frames->start == frames->end)
        frames->start = frames->end = 0;
}

void fsp_frames_free(struct fsp_frames *frames)
{
    free(frames->data);
    *frames = (struct fsp_frames){0};
}
