/* `farspan cc`. */
#include "commands.h"
#include "compiler.h"

#include <stdio.h>

static farspan_status add_flags(struct fsp_command_line *line)
{
    snprintf(line->folder, sizeof line->folder, "%s/farspan/openshmem", line->include);
    fsp_add_words(line, (char *[]){"-I", line->include, "-I", line->folder, NULL});
    /* Only a program that uses OpenSHMEM loads it. openshmem/mpi_order.c explains the first two words. */
    if (line->links)
        fsp_add_words(line, (char *[]){"-Wl,--wrap=MPI_Init,--wrap=MPI_Init_thread,--wrap=MPI_Finalize",
                                       "-lfarspan-shmem-mpi", "-Wl,--push-state,--as-needed", "-lfarspan-shmem",
                                       "-Wl,--pop-state", NULL});
    return FARSPAN_OK;
}

int fsp_command_cc(int argc, char **argv)
{
    return fsp_run_compiler(FSP_SETTING_CC, add_flags, argc, argv);
}
