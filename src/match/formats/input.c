#include "match/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_BYTES (1 << 20)

static farspan_status cannot_read(const char *name, int error)
{
    return farspan_fail(FARSPAN_ERR_IO, "%s: cannot read: %s", name, strerror(error));
}

farspan_status fsp_input_start(struct fsp_input *input, int fd, const char *name, bool text)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return cannot_read(name, errno);
    if (S_ISDIR(file.st_mode))
        return cannot_read(name, EISDIR);
    input->source = (farspan_shot_source){.name = name, .bytes = FARSPAN_UNKNOWN, .shots = FARSPAN_UNKNOWN};
    input->fd = fd;
    input->text = text;
    input->next = input->end = input->buffer;
    off_t origin = S_ISREG(file.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    if (origin >= 0 && origin <= file.st_size) {
        input->origin = (uint64_t)origin;
        input->source.bytes = (uint64_t)(file.st_size - origin);
    }
    if (S_ISFIFO(file.st_mode)) /* Lets the sender work on while a batch is decoded. A refusal only costs speed. */
        fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
    return FARSPAN_OK;
}

static bool await_input(int fd, int milliseconds)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds) > 0;
}

bool fsp_input_ready(const struct fsp_input *input)
{
    return input->source.bytes != FARSPAN_UNKNOWN || await_input(input->fd, 0);
}

/* Rewrites CRLF and CR as LF, in place, and returns the new end. */
static uint8_t *unify_line_ends(struct fsp_input *input, uint8_t *begin, uint8_t *end)
{
    if (!input->after_cr && !memchr(begin, '\r', (size_t)(end - begin)))
        return end;
    uint8_t *out = begin;
    bool after_cr = input->after_cr;
    for (const uint8_t *in = begin; in < end; in++) {
        uint8_t byte = *in;
        *out = byte == '\r' ? '\n' : byte;
        out += !(after_cr && byte == '\n');
        after_cr = byte == '\r';
    }
    input->after_cr = after_cr;
    return out;
}

/* Makes the text read into [fresh, end) available. */
static farspan_status admit_text(struct fsp_input *input, uint8_t *fresh, uint8_t *end)
{
    if (!input->past_mark) {
        size_t len = (size_t)(end - fresh);
        bool mark = memcmp(fresh, "\xEF\xBB\xBF", len < 3 ? len : 3) == 0;
        input->held = mark && len < 3 && !input->ended ? len : 0;
        if (mark && len < 3 && !input->ended)
            return FARSPAN_OK;
        if (len >= 2 && (memcmp(fresh, "\xFF\xFE", 2) == 0 || memcmp(fresh, "\xFE\xFF", 2) == 0))
            return farspan_fail(FARSPAN_ERR_FORMAT, "%s, line 1: the text is UTF-16; save it as UTF-8",
                                input->source.name);
        input->past_mark = true;
        if (mark && len >= 3)
            input->next = fresh += 3;
    }
    end = unify_line_ends(input, fresh, end);
    if (end > fresh)
        input->line_open = end[-1] != '\n';
    if (input->ended && input->line_open)
        *end++ = '\n';
    input->end = end;
    return FARSPAN_OK;
}

farspan_status fsp_input_fill(struct fsp_input *input)
{
    size_t kept = (size_t)(input->end - input->next);
    memmove(input->buffer, input->next, kept);
    uint8_t *fresh = input->buffer + kept;
    input->next = input->buffer;
    input->end = fresh;

    ssize_t got;
    while ((got = read(input->fd, fresh + input->held, FSP_INPUT_BYTES - kept - input->held)) < 0) {
        if (errno == EAGAIN)
            await_input(input->fd, -1);
        else if (errno != EINTR)
            return cannot_read(input->source.name, errno);
    }
    input->ended = got == 0;
    input->source.bytes_read += (uint64_t)got;
    if (input->text)
        return admit_text(input, fresh, fresh + input->held + got);
    input->end += got;
    return FARSPAN_OK;
}

farspan_status fsp_read_at(int fd, const char *name, uint64_t offset, size_t len, uint8_t *bytes)
{
    for (size_t done = 0; done < len;) {
        ssize_t got = pread(fd, bytes + done, len - done, (off_t)(offset + done));
        if (got == 0)
            return farspan_fail(FARSPAN_ERR_IO, "%s: the file shrank below %" PRIu64 " bytes while it was being read",
                                name, offset + len);
        if (got < 0 && errno != EINTR)
            return cannot_read(name, errno);
        done += got > 0 ? (size_t)got : 0;
    }
    return FARSPAN_OK;
}
