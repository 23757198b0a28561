/* Feeds a file to the parser piece by piece, so that a wrong file is refused at its first bad line. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "match/model/parse.h"
#include "match/model/scan.h"

#define PIECE ((size_t)64 << 10)
#define MAX_LINE ((size_t)16 << 20)

struct reader {
    FILE *file;
    const char *name;
    struct fsp_model_parser *parser;
    FSP_VEC(char) text; /* Read, and not yet parsed. */
};

/* Parses the whole lines and keeps the rest. No line ends before `searched`. */
static farspan_status feed(struct reader *reader, size_t searched)
{
    char *text = reader->text.data;
    size_t end = reader->text.count;
    text[end] = '\0';
    if (text[end - 1] == '\r')
        end--; /* Its line feed may be still to come. */
    while (end > searched && !fsp_is_line_end(text[end - 1]))
        end--;
    if (end == searched)
        return FARSPAN_OK;
    FSP_TRY(fsp_model_parser_feed(reader->parser, text, text + end));
    reader->text.count -= end;
    memmove(text, text + end, reader->text.count);
    return FARSPAN_OK;
}

static farspan_status read_all(struct reader *reader, farspan_model **model)
{
    FSP_TRY(fsp_model_parser_create(reader->name, &reader->parser));
    for (bool last = false; !last;) {
        size_t kept = reader->text.count;
        if (kept > MAX_LINE)
            return farspan_fail(FARSPAN_ERR_LIMIT, "%s, line %" PRIu64 ": the line is longer than the limit of 16 MiB",
                                reader->name, fsp_model_parser_line(reader->parser));
        FSP_TRY(FSP_VEC_RESERVE(reader->text, PIECE + 2));
        reader->text.count += fread(reader->text.data + kept, 1, PIECE, reader->file);
        if (ferror(reader->file)) {
            if (errno != EINTR)
                return farspan_fail(FARSPAN_ERR_IO, "cannot read %s: %s", reader->name, strerror(errno));
            clearerr(reader->file);
        }
        last = feof(reader->file);
        if (last)
            reader->text.data[reader->text.count++] = '\n';
        if (reader->text.count > kept)
            FSP_TRY(feed(reader, kept ? kept - 1 : 0));
    }
    return fsp_model_parser_finish(reader->parser, model);
}

/* Closes `file`, which is NULL if it could not be opened. */
static farspan_status read_file(FILE *file, const char *name, farspan_model **model)
{
    if (!file)
        return farspan_fail(FARSPAN_ERR_IO, "cannot open %s: %s", name, strerror(errno));
    struct reader reader = {.file = file, .name = name};
    farspan_status status = read_all(&reader, model);
    fsp_model_parser_destroy(reader.parser);
    free(reader.text.data);
    fclose(file);
    return status;
}

farspan_status farspan_model_read(const char *path, farspan_model **model)
{
    if (!path || !model)
        return farspan_fail(FARSPAN_ERR_ARG, "model_read: %s is NULL", path ? "model" : "path");
    return read_file(fopen(path, "rbe"), path, model);
}

farspan_status farspan_model_parse(const char *text, size_t len, const char *name, farspan_model **model)
{
    if ((!text && len > 0) || !model)
        return farspan_fail(FARSPAN_ERR_ARG, "model_parse: %s is NULL", model ? "text" : "model");
    return read_file(fmemopen((void *)(len ? text : "\n"), len ? len : 1, "rb"), name ? name : "model", model);
}
