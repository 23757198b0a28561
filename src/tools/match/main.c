/* farspan-match: the decoder's command line. Rank 0 alone speaks, and its exit status is the job's. */
#include "commands.h"
#include "files.h"

#include <farspan.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_UNMATCHED 3

static farspan_status describe_program(const struct options *options)
{
    if (options->version)
        printf("farspan-match %s\n", farspan_version());
    else
        options_print_help(options->command, stdout);
    return file_flush(&(struct file){.stream = stdout, .name = "standard output"});
}

static farspan_status run_command(int argc, char **argv, bool *unmatched)
{
    struct options options;
    farspan_status status = options_parse(argc, argv, &options);
    if (status)
        return status;
    if (options.help || options.version)
        return farspan_rank() == 0 ? describe_program(&options) : FARSPAN_OK;
    return (options.command == COMMAND_DRAW ? command_draw : command_decode)(&options, unmatched);
}

static int complain(void)
{
    fprintf(stderr, "farspan-match: %s\n", farspan_last_error());
    return EXIT_FAILURE;
}

/* A job may fail to start where the user only asks for help, as in a shell of srun's. */
static int describe_or_complain(int argc, char **argv)
{
    struct options options;
    if (options_parse(argc, argv, &options) || !(options.help || options.version) || describe_program(&options))
        return complain();
    return EXIT_SUCCESS;
}

static void *discard_input(void *unused)
{
    char bytes[1 << 14];
    while (read(STDIN_FILENO, bytes, sizeof bytes) > 0)
        ;
    return unused;
}

/* srun copies its input to every task, and stalls once the pipe of any is full, even if that task then closes it. */
static void keep_srun_going(void)
{
    const char *task = getenv("SLURM_PROCID");
    struct stat input;
    pthread_t thread;
    if (farspan_rank() > 0 && task && strtol(task, NULL, 10) == farspan_rank() && fstat(STDIN_FILENO, &input) == 0 &&
        S_ISFIFO(input.st_mode) && pthread_create(&thread, NULL, discard_input, NULL) == 0)
        pthread_detach(thread);
}

int main(int argc, char **argv)
{
    /* A write that fails is reported as any other failure is. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (farspan_init())
        return describe_or_complain(argc, argv);
    keep_srun_going();
    bool unmatched = false;
    farspan_status status = run_command(argc, argv, &unmatched);
    int exit_status = EXIT_SUCCESS;
    if (farspan_rank() == 0)
        exit_status = status ? complain() : unmatched ? EXIT_UNMATCHED : EXIT_SUCCESS;
    /* With one status on every rank, the launcher adds no message of its own. */
    if (farspan_broadcast(farspan_team_world(), &exit_status, sizeof exit_status, 0) || farspan_finalize())
        return complain();
    return exit_status;
}
