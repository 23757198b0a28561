/* Buffered bytes to a descriptor. The first failure is kept, and later bytes are dropped, so encoders never check. */
#ifndef FSP_MATCH_FORMATS_OUTPUT_H
#define FSP_MATCH_FORMATS_OUTPUT_H

#include <stddef.h>
#include <stdint.h>

#define FSP_OUTPUT_BYTES ((size_t)1 << 17)

struct fsp_output {
    int fd;
    int error; /* An errno, or 0. */
    size_t used;
    uint8_t buffer[FSP_OUTPUT_BYTES];
};

void fsp_output_flush(struct fsp_output *output);
void fsp_output_append(struct fsp_output *output, const void *bytes, size_t len);

/* Room for `len` bytes, at most FSP_OUTPUT_BYTES. Add those that were filled to `used`. */
static inline uint8_t *fsp_output_room(struct fsp_output *output, size_t len)
{
    if (FSP_OUTPUT_BYTES - output->used < len)
        fsp_output_flush(output);
    return output->buffer + output->used;
}

static inline void fsp_output_byte(struct fsp_output *output, uint8_t byte)
{
    *fsp_output_room(output, 1) = byte;
    output->used++;
}

#endif
