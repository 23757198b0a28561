#include "commands.h"

#include <farspan/env.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", fsp_command_run, "start a job on this machine: farspan run -n 4 PROGRAM ARGS"},
    {"cc", fsp_command_cc, "run the C compiler, set up for farspan.h and shmem.h; --show prints the command"},
    {"fc", fsp_command_fc, "run the Fortran compiler, set up for coarrays; --show prints the command"},
    {"info", fsp_command_info, "print the version, engines, devices and settings"},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

int fsp_report_error(int exit_status)
{
    fprintf(stderr, "farspan: %s\n", farspan_last_error());
    return exit_status;
}

static void print_usage(FILE *stream)
{
    fputs("usage: farspan COMMAND [ARGS]\n\n", stream);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-6s%s\n", commands[i].name, commands[i].summary);
}

static int dispatch(int argc, char **argv)
{
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
    if (strcmp(argv[0], "--version") == 0) {
        printf("farspan %s\n", farspan_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 || strcmp(argv[0], "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "farspan: there is no command '%s'\n", argv[0]);
    print_usage(stderr);
    return FSP_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return FSP_EXIT_USAGE;
    }
    int exit_status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0) {
        farspan_fail(FARSPAN_ERR_IO, "cannot write to standard output: %s", strerror(errno));
        return fsp_report_error(EXIT_FAILURE);
    }
    return exit_status;
}
