#include "engine/launcher.h"

#include "base/settings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CLAIM_VARIABLE "FARSPAN_CLAIMED"

enum { CLAIM_SIZE = 512 };

static int count_in(const char *variable, int fallback)
{
    int count;
    return fsp_parse_count(getenv(variable), &count) ? count : fallback;
}

/* Text that changes when a rank runs a launcher of its own. */
static void describe_launch(char text[CLAIM_SIZE])
{
    static const char *const names[] = {"PMIX_NAMESPACE", "PMI_FD", "PMI_RANK", "PMI_SIZE", "SLURM_STEP_ID"};
    size_t len = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        len += (size_t)snprintf(text + len, CLAIM_SIZE - len, "%.96s/", value ? value : "");
    }
}

void fsp_launcher_claim(void)
{
    char launch[CLAIM_SIZE];
    describe_launch(launch);
    setenv(CLAIM_VARIABLE, launch, 1);
}

static bool is_claimed(void)
{
    const char *claim = getenv(CLAIM_VARIABLE);
    if (!claim)
        return false;
    char launch[CLAIM_SIZE];
    describe_launch(launch);
    return strcmp(claim, launch) == 0;
}

/* The ranks of an mpirun within a Slurm job inherit the variables of the step that started its daemons, so the MPIs'
 * own come first. A batch script has Slurm's variables for the job, but none for a step. */
struct fsp_launcher fsp_launcher_find(void)
{
    if (is_claimed())
        return (struct fsp_launcher){0};
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return (struct fsp_launcher){"Open MPI's mpirun", "openmpi", count_in("OMPI_COMM_WORLD_SIZE", 0), false};
    int tasks = count_in("SLURM_STEP_NUM_TASKS", 0);
    bool is_srun = tasks > 0 && !getenv("MPI_LOCALNRANKS"); /* MPICH's launcher sets that. */
    if (getenv("PMI_SIZE"))
        return (struct fsp_launcher){is_srun ? "srun --mpi=pmi2" : "MPICH's mpiexec", "mpich", count_in("PMI_SIZE", 0),
                                     is_srun};
    if (getenv("PMIX_RANK"))
        return (struct fsp_launcher){is_srun ? "srun --mpi=pmix" : "a PMIx launcher", "openmpi", tasks, is_srun};
    if (getenv("PMI_PORT") || getenv("PMI_RANK"))
        return (struct fsp_launcher){"a PMI launcher", "mpich", is_srun ? tasks : 0, is_srun};
    return (struct fsp_launcher){is_srun ? "srun --mpi=none" : NULL, NULL, is_srun ? tasks : 0, is_srun};
}

/* Reads a number from 1 up, and moves `text` past it. Returns 0 if there is none. */
static long long read_positive(const char **text)
{
    char *end;
    long long value = strtoll(*text, &end, 10);
    *text = end;
    return value > 0 && value <= INT_MAX ? value : 0;
}

/* `list` has the ranks on each node, as in 2(x3),1. */
static int node_in_list(const char *list, int rank, int size)
{
    long long ranks = 0, nodes = 0, found = -1;
    do {
        long long each = read_positive(&list), times = 1;
        if (strncmp(list, "(x", 2) == 0) {
            list += 2;
            times = read_positive(&list);
            if (*list++ != ')')
                return -1;
        }
        if (each == 0 || times == 0 || each * times > size - ranks)
            return -1;
        if (found < 0 && rank < ranks + each * times)
            found = nodes + (rank - ranks) / each;
        ranks += each * times;
        nodes += times;
    } while (*list++ == ',');
    return list[-1] == '\0' && ranks == size ? (int)found : -1;
}

/* Only srun's own tasks are told their nodes. The other variables give counts, and so suppose a block layout. */
int fsp_slurm_node(int rank, int size)
{
    if (count_in("SLURM_STEP_NUM_TASKS", 0) == size && count_in("SLURM_PROCID", -1) == rank) {
        const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
        int node = count_in("SLURM_NODEID", list ? node_in_list(list, rank, size) : -1);
        if (node >= 0)
            return node;
    }
    int nodes = count_in("SLURM_JOB_NUM_NODES", 0), each = count_in("SLURM_NTASKS_PER_NODE", 0);
    if (each > 0)
        return (long long)nodes * each >= size ? rank / each : -1;
    const char *list = getenv("SLURM_TASKS_PER_NODE");
    return nodes == 1 ? 0 : list ? node_in_list(list, rank, size) : -1;
}
