/* The files that the command line names. Only rank 0 opens them.
 *
 * A mistyped command must cost no data. So every file is opened before the model is loaded, no output may be an input
 * or another output, and outputs are emptied only when there is something to write. */
#ifndef FSP_TOOLS_MATCH_FILES_H
#define FSP_TOOLS_MATCH_FILES_H

#include "options.h"

enum file_role { FILE_IN, FILE_OBS_IN, FILE_OUT, FILE_WEIGHTS_OUT, FILE_GAPS_OUT, FILE_STATS_OUT, FILE_ROLES };

struct file {
    FILE *stream;     /* NULL if the command has no such file. */
    const char *name; /* For messages. */
    bool standard;    /* It is standard input, output or error. */
    bool created;     /* By this run. */
};

struct files {
    struct file of[FILE_ROLES];
    bool emptied;
};

/* Close `files` whatever this returns. */
farspan_status files_open(const struct options *options, struct files *files);

/* Empties the outputs, the first time that it is called. */
farspan_status files_begin_output(struct files *files);

/* Fails if anything written to the file so far was lost. */
farspan_status file_flush(const struct file *file);

/* Returns `status`, or if that is FARSPAN_OK, the first failure to write. Removes new files that were never begun. */
farspan_status files_close(struct files *files, farspan_status status);

#endif
