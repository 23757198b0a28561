/* Stands in for f951, the compiler proper, which gfortran looks for in the folder that -B names. It has the real one
 * print what it makes of the file, refuses what that version miscompiles, and then runs it. Some faults are mended
 * by adding to its assembly. */
#include "faults.h"

#include "base/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ADDED_WORDS = 8, SOURCE_ERRORS = 1 };

static FARSPAN_NORETURN void give_up(const char *action, const char *object)
{
    fprintf(stderr, "farspan: cannot %s %s: %s\n", action, object, strerror(errno));
    exit(EXIT_FAILURE);
}

void fsp_screen_report(struct fsp_screening *screening, const char *place, size_t length)
{
    screening->faults++;
    fprintf(stderr, "%s: %s: in %.*s: gfortran %d miscompiles ", screening->file,
            screening->strict ? "error" : "warning", (int)length, place, screening->version);
}

/* Returns its wait status. `outputs` replace stdout and stderr, unless NULL. */
static int run(char **words, const int *outputs)
{
    pid_t child;
    int status;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; outputs && i < 2; i++)
        posix_spawn_file_actions_adddup2(&actions, outputs[i], STDOUT_FILENO + i);
    errno = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    if (errno != 0 || waitpid(child, &status, 0) < 0)
        give_up("run", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static int make_file(void)
{
    int file = memfd_create("farspan-f951", MFD_CLOEXEC);
    if (file < 0)
        give_up("make", "a temporary file");
    return file;
}

/* Closes the file. The text lasts as long as this process. */
static char *text_of(int file)
{
    char *text;
    off_t size = lseek(file, 0, SEEK_END) + 1; /* With a null character. */
    if (ftruncate(file, size) != 0 ||
        (text = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) == MAP_FAILED)
        give_up("read", "the compiler's output");
    close(file);
    return text;
}

/* Sets `texts` to its stdout and stderr. */
static int capture(char **words, char *texts[2])
{
    int files[2] = {make_file(), make_file()}, status = run(words, files);
    for (int i = 0; i < 2; i++)
        texts[i] = text_of(files[i]);
    return status;
}

static char *ask_driver(char *question)
{
    char *driver = getenv("COLLECT_GCC"), *texts[2];
    if (!driver) {
        fputs("farspan: this program is for gfortran to run; see `farspan fc --help`\n", stderr);
        exit(EXIT_FAILURE);
    }
    capture((char *[]){driver, question, NULL}, texts);
    texts[0][strcspn(texts[0], "\n")] = '\0';
    return texts[0];
}

static char *find_compiler(void)
{
    struct stat own, found;
    char *path = ask_driver("-print-prog-name=f951");
    if (stat(path, &found) == 0 && stat("/proc/self/exe", &own) == 0 && own.st_dev == found.st_dev &&
        own.st_ino == found.st_ino) {
        errno = ELOOP;
        give_up("find gfortran's own", "f951");
    }
    return path;
}

static char **find_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words ? words : NULL;
}

static size_t fixed_columns(char **words)
{
    enum { STANDARD_COLUMNS = 72 };
    size_t columns = STANDARD_COLUMNS;
    bool fixed = false;
    for (; *words; words++) {
        const char *number = fsp_after(*words, "-ffixed-line-length-");
        if (number)
            columns = strtoul(number, NULL, 10);
        fixed = strcmp(*words, "-ffixed-form") == 0 || (fixed && strcmp(*words, "-ffree-form") != 0);
    }
    return !fixed ? 0 : columns > 0 ? columns : SIZE_MAX;
}

/* Puts a file in the place of standard input, so that it can be read again. */
static void keep_input(void)
{
    char block[BUFSIZ];
    ssize_t length;
    int file = make_file();
    while ((length = read(STDIN_FILENO, block, sizeof block)) > 0)
        if (write(file, block, (size_t)length) != length)
            break;
    if (length != 0 || lseek(file, 0, SEEK_SET) != 0 || dup2(file, STDIN_FILENO) < 0)
        give_up("keep", "standard input");
    close(file);
}

/* `words` has room after `end`. Source errors are left for the real run to report. */
static void screen(struct fsp_screening *screening, char **words, char **end)
{
    static char *const dumping[] = {"-fsyntax-only", "-w", "-fdump-fortran-original", "-fdump-tree-original=stderr",
                                    NULL};
    struct stat source;
    bool is_input = strcmp(screening->file, "-") == 0 || strcmp(screening->file, "/dev/stdin") == 0;
    if (is_input)
        keep_input();
    else if (stat(screening->file, &source) != 0 || !S_ISREG(source.st_mode))
        return; /* A named pipe cannot be read twice. */
    char **option = find_word(words, "-o"), *output = option ? option[1] : NULL, *texts[2];
    memcpy(end, dumping, sizeof dumping);
    if (output)
        option[1] = "/dev/null";
    int status = capture(words, texts);
    *end = NULL;
    if (is_input)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    if (output)
        option[1] = output;
    if (WIFEXITED(status) && WEXITSTATUS(status) == SOURCE_ERRORS)
        return;
    struct fsp_dump dump;
    if (fsp_dump_read(texts[0], &dump) != FARSPAN_OK)
        give_up("screen", screening->file);
    screening->version = (int)strtol(ask_driver("-dumpversion"), NULL, 10);
    fsp_screen_statements(screening, &dump);
    fsp_screen_calls(screening, texts[1]);
    fsp_screen_source(screening, is_input ? "/dev/stdin" : screening->file, fixed_columns(words));
    fsp_dump_free(&dump);
}

static int compile(const struct fsp_screening *screening, char **words, char **end)
{
    char **output = find_word(words, "-o"), *path = output ? output[1] : NULL;
    if (!path || find_word(words, "-fsyntax-only") || !fsp_assembly_needs_more(screening)) {
        execvp(words[0], words);
        give_up("run", words[0]);
    }
    output[1] = "-";
    end[0] = "-fno-lto"; /* It would compile the calls again, without the additions. */
    end[1] = NULL;
    int file = make_file(), status = run(words, (int[]){file, STDERR_FILENO});
    if (WIFSIGNALED(status))
        raise(WTERMSIG(status));
    if (status != 0)
        return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
    FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    if (!out)
        give_up("open", path);
    fsp_assembly_write(screening, text_of(file), out);
    if (ferror(out) || fclose(out) != 0)
        give_up("write", path);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    size_t strict;
    if (fsp_setting_number(FSP_SETTING_FC_STRICT, &strict) != FARSPAN_OK) {
        fprintf(stderr, "farspan: %s\n", farspan_last_error());
        return EXIT_FAILURE;
    }
    char **words = calloc((size_t)argc + MOST_ADDED_WORDS, sizeof *words);
    if (!words)
        give_up("copy", "the compiler's arguments");
    memcpy(words, argv, (size_t)argc * sizeof *words);
    words[0] = find_compiler();
    struct fsp_screening screening = {.file = argc > 1 ? argv[1] : "", .strict = strict};
    if (!find_word(words, "-E") && find_word(words, "-fcoarray=lib"))
        screen(&screening, words, words + argc);
    if (screening.reduces_real10 && screening.reduces_real16)
        fprintf(
            stderr,
            "%s: warning: gfortran does not pass the kind of a reduction, so beside real(16), real(10) is right only "
            "if its padding is zero; reduce the two kinds in different files\n",
            screening.file);
    int status = EXIT_FAILURE;
    if (screening.faults > 0 && strict)
        fprintf(stderr, "%s: note: FARSPAN_FC_STRICT=0 compiles it all the same\n", screening.file);
    else
        status = compile(&screening, words, words + argc);
    free(words);
    return status;
}
