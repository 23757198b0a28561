#!/bin/sh
# Decodes a file of shots on two nodes: sbatch decode.sbatch MODEL.dem EVENTS.b8 PREDICTIONS.01
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
set -eu

# pmix starts Open MPI, and pmi2 MPICH. `srun --mpi=list` shows what the cluster has.
srun --mpi=pmix farspan info
srun --mpi=pmix farspan-match predict --dem "$1" --in "$2" --in_format b8 --out "$3"
