#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const flag_of[FILE_ROLES] = {"--in",          "--obs_in",   "--out",
                                                "--weights_out", "--gaps_out", "--stats_out"};

static farspan_status cannot_write(const struct file *file)
{
    return farspan_fail(FARSPAN_ERR_IO, "%s: cannot write: %s", file->name, strerror(errno));
}

static farspan_status open_input(const char *path, struct file *file)
{
    if (strcmp(path, "-") == 0)
        *file = (struct file){.stream = stdin, .name = "standard input", .standard = true};
    else
        *file = (struct file){.stream = fopen(path, "rbe"), .name = path};
    return file->stream ? FARSPAN_OK : farspan_fail(FARSPAN_ERR_IO, "%s: cannot open: %s", path, strerror(errno));
}

/* The standard output or error that `path` names, if either. Opening it anew would wipe a log that it goes to. */
static FILE *standard_output_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0)
        return stdout;
    return strcmp(path, "/dev/stderr") == 0 || strcmp(path, "/dev/fd/2") == 0 ? stderr : NULL;
}

static farspan_status open_output(const char *path, struct file *file)
{
    FILE *standard = standard_output_named(path);
    if (standard) {
        *file = (struct file){standard, standard == stdout ? "standard output" : "standard error", .standard = true};
        return FARSPAN_OK;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    *file = (struct file){.name = path, .created = fd >= 0};
    if (fd < 0 && errno == EEXIST)
        fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 && (file->stream = fdopen(fd, "wb")))
        return FARSPAN_OK;
    farspan_fail(FARSPAN_ERR_IO, "%s: cannot open for writing: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return FARSPAN_ERR_IO;
}

/* Whether `file` is the regular file `other`. With `pipes`, being the same pipe counts too. */
static bool is_same(const struct file *file, const struct stat *other, bool pipes)
{
    struct stat own;
    return file->stream && fstat(fileno(file->stream), &own) == 0 && own.st_dev == other->st_dev &&
           own.st_ino == other->st_ino && (S_ISREG(own.st_mode) || (pipes && S_ISFIFO(own.st_mode)));
}

/* Refuses a file that is the model, or has an earlier role too. Standard output and error may be shared. */
static farspan_status check_distinct(const struct options *options, const struct files *files, enum file_role role)
{
    const struct file *file = &files->of[role];
    bool input = role < FILE_OUT;
    struct stat other;
    const char *clash = stat(options->dem, &other) == 0 && is_same(file, &other, input) ? "--dem" : NULL;
    for (enum file_role earlier = 0; earlier < role && !clash; earlier++) {
        const struct file *before = &files->of[earlier];
        if (!before->stream || (earlier >= FILE_OUT && before->standard && file->standard))
            continue;
        if (before->stream == file->stream ||
            (fstat(fileno(before->stream), &other) == 0 && is_same(file, &other, input)))
            clash = flag_of[earlier];
    }
    if (clash)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: %s and %s are the same file", file->name, flag_of[role], clash);
    return FARSPAN_OK;
}

farspan_status files_open(const struct options *options, struct files *files)
{
    const char *paths[FILE_ROLES] = {options->in ? options->in : "-",
                                     options->obs_in,
                                     options->out ? options->out : "-",
                                     options->weights_out,
                                     options->gaps_out,
                                     options->stats_out};
    *files = (struct files){0};
    farspan_status status = FARSPAN_OK;
    for (enum file_role role = 0; role < FILE_ROLES && !status; role++)
        if (paths[role] && !(status = (role < FILE_OUT ? open_input : open_output)(paths[role], &files->of[role])))
            status = check_distinct(options, files, role);
    return status;
}

farspan_status files_begin_output(struct files *files)
{
    if (files->emptied)
        return FARSPAN_OK;
    files->emptied = true;
    for (const struct file *file = &files->of[FILE_OUT]; file < files->of + FILE_ROLES; file++) {
        struct stat facts;
        if (file->stream && !file->standard && fstat(fileno(file->stream), &facts) == 0 && S_ISREG(facts.st_mode) &&
            facts.st_size > 0 && ftruncate(fileno(file->stream), 0) != 0)
            return cannot_write(file);
    }
    return FARSPAN_OK;
}

farspan_status file_flush(const struct file *file)
{
    return file->stream && (fflush(file->stream) != 0 || ferror(file->stream)) ? cannot_write(file) : FARSPAN_OK;
}

farspan_status files_close(struct files *files, farspan_status status)
{
    for (enum file_role role = 0; role < FILE_ROLES; role++) {
        struct file *file = &files->of[role];
        if (role >= FILE_OUT && !status)
            status = file_flush(file);
        if (file->stream && !file->standard && fclose(file->stream) != 0 && !status)
            status = cannot_write(file);
        if (file->created && !files->emptied)
            unlink(file->name);
    }
    return status;
}
