/* For modules: packets, and an engine's own orders, laid end to end so that many travel as one message. */
#ifndef FSP_ENGINE_FRAMES_H
#define FSP_ENGINE_FRAMES_H

#include "base/common.h"
#include "base/packet.h"

#include <stdbool.h>

#define FSP_FRAME_ALIGNMENT 16

/* The kind of a frame for the host. An engine numbers its own from 1. */
#define FSP_FRAME_PACKET 0

/* `len` bytes of payload follow it, and then padding. */
struct fsp_frame {
    uint32_t kind, len;
    struct fsp_packet header;
};

_Static_assert(sizeof(struct fsp_frame) % FSP_FRAME_ALIGNMENT == 0, "a payload must be aligned");

/* A queue of bytes, which starts as zero. Those from `start` to `end` are in it. */
struct fsp_frames {
    char *data;
    size_t start, end, capacity;
};

static inline size_t fsp_frame_size(size_t len)
{
    return sizeof(struct fsp_frame) + fsp_round_up(len, FSP_FRAME_ALIGNMENT);
}

static inline size_t fsp_frames_size(const struct fsp_frames *frames)
{
    return frames->end - frames->start;
}

/* Both return false if memory is exhausted. They may move the queue's bytes. */
bool fsp_frames_add(struct fsp_frames *frames, uint32_t kind, const struct fsp_packet *header, const void *payload,
                    size_t len);
bool fsp_frames_add_bytes(struct fsp_frames *frames, const void *bytes, size_t len);

/* The first frame, or NULL unless all of it is there. */
const struct fsp_frame *fsp_frames_first(const struct fsp_frames *frames);

/* Removes the first `len` bytes. */
void fsp_frames_drop(struct fsp_frames *frames, size_t len);

void fsp_frames_free(struct fsp_frames *frames);

#endif
