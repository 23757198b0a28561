/* `farspan cc`. The build tree has the layout of an installed prefix, so both are found from this program's path. */
#include "base/settings.h"
#include "commands.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ADDED_WORDS = 24 };

static farspan_status find_folder(const char *relative, char folder[PATH_MAX])
{
    char self[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return farspan_fail(FARSPAN_ERR_SYSTEM, "cannot find this program's path: %s", strerror(errno));
    snprintf(path, sizeof path, "%s/%s", dirname(self), relative);
    if (!realpath(path, folder))
        return farspan_fail(FARSPAN_ERR_SYSTEM, "cannot find %s: %s", path, strerror(errno));
    return FARSPAN_OK;
}

/* Whether the compiler will link: it has an input, and is not told to stop sooner. */
static bool links(char **args)
{
    static const char *const stops[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};
    bool has_input = false;
    for (; *args; args++) {
        has_input |= (*args)[0] != '-' || (*args)[1] == '\0';
        for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
            if (strcmp(*args, stops[i]) == 0)
                return false;
    }
    return has_input;
}

/* Quotes as the shell needs. */
static void print_word(const char *word)
{
    if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:@%")]) {
        fputs(word, stdout);
        return;
    }
    putchar('\'');
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", stdout) : putchar(*word);
    putchar('\'');
}

static int show(char **words)
{
    for (; *words; words++) {
        print_word(*words);
        putchar(words[1] ? ' ' : '\n');
    }
    return EXIT_SUCCESS;
}

static int execute(char **words)
{
    execvp(words[0], words);
    int error = errno;
    farspan_fail(FARSPAN_ERR_SYSTEM, "cannot run the compiler '%s': %s; FARSPAN_CC names another", words[0],
                 strerror(error));
    return fsp_report_error(error == ENOENT ? FSP_EXIT_NOT_FOUND : FSP_EXIT_CANNOT_RUN);
}

/* `compiler` is split at blanks, for the likes of "ccache gcc". */
static int compile(char *compiler, char **args, char **words)
{
    char include[PATH_MAX], lib[PATH_MAX], openshmem[PATH_MAX + 32];
    if (find_folder(FSP_BIN_TO_INCLUDE, include) != FARSPAN_OK || find_folder(FSP_BIN_TO_LIB, lib) != FARSPAN_OK)
        return fsp_report_error(EXIT_FAILURE);
    char **next = words;
    for (char *word; (word = strsep(&compiler, " \t\r\n"));)
        if (*word)
            *next++ = word;
    bool showing = false;
    for (char **arg = args; *arg; arg++)
        if (strcmp(*arg, "--show") == 0)
            showing = true;
        else
            *next++ = *arg;
    *next++ = "-I";
    *next++ = include;
    snprintf(openshmem, sizeof openshmem, "%s/farspan/openshmem", include);
    *next++ = "-I";
    *next++ = openshmem;
#ifdef FSP_SANITIZE_FLAG
    *next++ = FSP_SANITIZE_FLAG;
#endif
    if (links(args) || (showing && !args[1])) {
        char *paths[] = {"-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib};
        /* Only a program that uses OpenSHMEM loads it. openshmem/mpi_order.c explains the first two words. */
        char *libraries[] = {"-Wl,--wrap=MPI_Init,--wrap=MPI_Init_thread,--wrap=MPI_Finalize",
                             "-lfarspan-shmem-mpi",
                             "-Wl,--push-state,--as-needed",
                             "-lfarspan-shmem",
                             "-Wl,--pop-state",
                             "-lfarspan"};
        memcpy(mempcpy(next, paths, sizeof paths), libraries, sizeof libraries);
    }
    return showing ? show(words) : execute(words);
}

int fsp_command_cc(int argc, char **argv)
{
    char *compiler = strdup(fsp_setting_text(FSP_SETTING_CC));
    char **words = compiler ? calloc(strlen(compiler) + (size_t)argc + MOST_ADDED_WORDS, sizeof *words) : NULL;
    if (!words)
        farspan_fail(FARSPAN_ERR_NOMEM, "no memory for the compiler's arguments");
    int exit_status = words ? compile(compiler, argv + 1, words) : fsp_report_error(EXIT_FAILURE);
    free(words);
    free(compiler);
    return exit_status;
}
