#!/usr/bin/env bash
# A Slurm job file: four machines with four GPUs each, and one rank for each GPU. It has not been run under Slurm.
#
# Usage: sbatch reconstruct.sh PREFIX DATA_DIRECTORY RESULT.h5
#
# PREFIX is a build or an installation. All three must be on a file system that the machines share. If the job is
# killed, runs out of time or is requeued, the same command does the rest.
#
#SBATCH --job-name=hitstream
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# The ranks save the events that they have done, a minute before the time is up.
#SBATCH --signal=TERM@60
set -euo pipefail

if (($# != 3)); then
  echo "Usage: sbatch reconstruct.sh PREFIX DATA_DIRECTORY RESULT.h5"
  exit 1
fi
prefix=$1 data=$2 result=$3

# One core of each rank goes to the thread that polls the GPU.
threads=$((SLURM_CPUS_PER_TASK - 1))

# Without --kill-on-bad-exit, the other ranks would wait for one that has been killed. If Slurm has no PMIx, put
# "mpirun --bind-to none" in place of srun and its flags.
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "$prefix/bin/cuda" --mpi --resume --backend cuda --config throughput --numberOfThreads "$threads" \
  --data "$data" --output "$result"
