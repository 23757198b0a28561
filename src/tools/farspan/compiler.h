/* What `farspan cc` and `farspan fc` share: building a compiler's command line, and running or showing it. */
#ifndef FSP_TOOLS_COMPILER_H
#define FSP_TOOLS_COMPILER_H

#include "base/settings.h"

#include <limits.h>

enum { FSP_MOST_ADDED_WORDS = 32 };

struct fsp_command_line {
    char **words, **next;
    size_t compiler_words; /* The first ones: the setting is split at blanks, for the likes of "ccache gcc". */
    bool links;
    char include[PATH_MAX], lib[PATH_MAX];
    char folder[2 * PATH_MAX]; /* Room for a language's own. */
};

/* Adds the words of a list that ends in NULL. */
void fsp_add_words(struct fsp_command_line *line, char *const *words);

/* Runs the compiler that `setting` names. `add_flags` adds its language's flags and libraries; libfarspan follows.
 * Returns the exit status, if it returns. */
int fsp_run_compiler(enum fsp_setting setting, farspan_status (*add_flags)(struct fsp_command_line *line), int argc,
                     char **argv);

#endif
