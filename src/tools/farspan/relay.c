#include "relay.h"

#include "base/common.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A longer line goes out in pieces, which another rank's line may separate. */
#define LINE_CAPACITY (64 * FSP_KIB)

struct source {
    size_t held;
    char text[LINE_CAPACITY]; /* The start of a line. */
};

/* Source 2 * rank is a stdout, and the next its stderr. */
struct fsp_relay {
    int count, open;
    struct pollfd *pipes;
    struct source *sources;
    int mid_line[2]; /* For our stdout and stderr: the source whose line is half written, or -1. */
    int error;       /* Of the first write that failed. */
    bool started;
    pthread_t thread;
};

static void destroy(struct fsp_relay *relay)
{
    free(relay->sources);
    free(relay->pipes);
    free(relay);
}

farspan_status fsp_relay_create(int ranks, struct fsp_relay **relay)
{
    struct fsp_relay *created = malloc(sizeof *created);
    if (!created)
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory to tag output");
    int count = 2 * ranks;
    *created = (struct fsp_relay){.count = count,
                                  .pipes = calloc((size_t)count, sizeof *created->pipes),
                                  .sources = calloc((size_t)count, sizeof *created->sources),
                                  .mid_line = {-1, -1}};
    if (!created->pipes || !created->sources) {
        destroy(created);
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory to tag the output of %d ranks", ranks);
    }
    for (int i = 0; i < count; i++)
        created->pipes[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    *relay = created;
    return FARSPAN_OK;
}

farspan_status fsp_relay_open(struct fsp_relay *relay, int rank, int ends[2])
{
    for (int stream = 0; stream < 2; stream++) {
        int fds[2];
        if (pipe2(fds, O_CLOEXEC) != 0) {
            farspan_fail(FARSPAN_ERR_SYSTEM,
                         "cannot make a pipe for rank %d (%s); --tag-output needs `ulimit -n` above %d", rank,
                         strerror(errno), relay->count);
            if (stream == 1)
                close(ends[0]);
            return FARSPAN_ERR_SYSTEM;
        }
        relay->pipes[2 * rank + stream].fd = fds[0];
        relay->open++;
        ends[stream] = fds[1];
    }
    return FARSPAN_OK;
}

static FILE *destination(int source)
{
    return source % 2 ? stderr : stdout;
}

/* `text` is a line, or a piece of one with no newline. */
static void emit(struct fsp_relay *relay, int source, const char *text, size_t size)
{
    int *mid_line = &relay->mid_line[source % 2];
    if (*mid_line != source)
        fprintf(destination(source), "%s[%d] ", *mid_line >= 0 ? "\n" : "", source / 2);
    fwrite(text, 1, size, destination(source));
    *mid_line = text[size - 1] == '\n' ? -1 : source;
}

static void emit_lines(struct fsp_relay *relay, int index, bool ended)
{
    struct source *source = &relay->sources[index];
    char *line = source->text, *end = line + source->held;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1)
        emit(relay, index, line, (size_t)(newline + 1 - line));
    source->held = (size_t)(end - line);
    if (source->held == LINE_CAPACITY || (ended && source->held > 0)) {
        emit(relay, index, line, source->held);
        source->held = 0;
    }
    if (ended && relay->mid_line[index % 2] == index)
        emit(relay, index, "\n", 1);
    memmove(source->text, line, source->held);
}

static void pump(struct fsp_relay *relay, int index)
{
    struct source *source = &relay->sources[index];
    ssize_t size = read(relay->pipes[index].fd, source->text + source->held, LINE_CAPACITY - source->held);
    if (size > 0)
        source->held += (size_t)size;
    emit_lines(relay, index, size <= 0);
    bool failed = fflush(destination(index)) != 0 || ferror(destination(index));
    if (failed && !relay->error)
        relay->error = errno;
    if (size <= 0 || failed) { /* After a failure the rank meets a broken pipe, as it would without us. */
        close(relay->pipes[index].fd);
        relay->pipes[index].fd = -1;
        relay->open--;
    }
}

static void *copy_all(void *argument)
{
    struct fsp_relay *relay = argument;
    while (relay->open > 0) {
        if (poll(relay->pipes, (nfds_t)relay->count, -1) < 0 && errno != EINTR) {
            relay->error = errno;
            break;
        }
        for (int i = 0; i < relay->count; i++)
            if (relay->pipes[i].fd >= 0 && relay->pipes[i].revents)
                pump(relay, i);
    }
    return NULL;
}

farspan_status fsp_relay_start(struct fsp_relay *relay)
{
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* A tag and its line go out in one write. */
    int error = pthread_create(&relay->thread, NULL, copy_all, relay);
    relay->started = error == 0;
    return error ? farspan_fail(FARSPAN_ERR_SYSTEM, "cannot start a thread: %s", fsp_explain_refusal(error))
                 : FARSPAN_OK;
}

farspan_status fsp_relay_finish(struct fsp_relay *relay)
{
    if (relay->started)
        pthread_join(relay->thread, NULL);
    int error = relay->error;
    destroy(relay);
    return error ? farspan_fail(FARSPAN_ERR_IO, "cannot write the job's output: %s", strerror(error)) : FARSPAN_OK;
}
