/* Which cluster launcher started this process, by its environment. */
#ifndef FSP_ENGINE_LAUNCHER_H
#define FSP_ENGINE_LAUNCHER_H

#include <stdbool.h>

struct fsp_launcher {
    const char *name; /* NULL if there is none. */
    const char *mpi;  /* The module whose MPI it can start, or NULL. */
    int size;         /* The ranks that it says it has started, or 0 if it does not say. */
    bool is_srun;
};

struct fsp_launcher fsp_launcher_find(void);

/* Records in the environment that this process is the rank. A program that it starts inherits the launcher's variables,
 * but then has no launcher. */
void fsp_launcher_claim(void);

/* The node of `rank` in a job of `size`, by Slurm's variables; or -1 if they do not describe such a job. */
int fsp_slurm_node(int rank, int size);

#endif
