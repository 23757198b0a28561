#include "match/formats/output.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

void fsp_output_flush(struct fsp_output *output)
{
    for (size_t done = 0; done < output->used && !output->error;) {
        ssize_t wrote = write(output->fd, output->buffer + done, output->used - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            output->error = errno;
    }
    output->used = 0;
}

void fsp_output_append(struct fsp_output *output, const void *bytes, size_t len)
{
    for (size_t done = 0; done < len;) {
        size_t step = len - done < FSP_OUTPUT_BYTES ? len - done : FSP_OUTPUT_BYTES;
        memcpy(fsp_output_room(output, step), (const uint8_t *)bytes + done, step);
        output->used += step;
        done += step;
    }
}
