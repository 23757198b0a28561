/* Buffered bytes from a descriptor. Text comes without its byte order mark, and with every line ended by '\n'. */
#ifndef FSP_MATCH_FORMATS_INPUT_H
#define FSP_MATCH_FORMATS_INPUT_H

#include "farspan/match/shots.h"

#define FSP_INPUT_BYTES ((size_t)1 << 17)

struct fsp_input {
    farspan_shot_source source;
    int fd;
    uint64_t origin; /* Where the shots start in a regular file. */
    bool text, ended;
    bool past_mark; /* The place for a byte order mark is behind us. */
    bool after_cr;  /* The last byte read was '\r', so a '\n' next belongs to the same line end. */
    bool line_open; /* The last byte given was not '\n'. */
    size_t held;    /* Bytes at the start that may yet be a byte order mark. */
    const uint8_t *next, *end;
    uint8_t buffer[FSP_INPUT_BYTES + 1];
};

/* `name` must outlive `input`. */
farspan_status fsp_input_start(struct fsp_input *input, int fd, const char *name, bool text);

/* Whether fsp_input_fill() would return without waiting. */
bool fsp_input_ready(const struct fsp_input *input);

/* Keeps the unread bytes, which must be few, and reads once. That may add nothing. */
farspan_status fsp_input_fill(struct fsp_input *input);

/* Reads exactly `len` bytes at `offset` of a regular file. Thread-safe. */
farspan_status fsp_read_at(int fd, const char *name, uint64_t offset, size_t len, uint8_t *bytes);

#endif
