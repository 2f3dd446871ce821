#!/usr/bin/env bash
# sbatch jobs/score.slurm INPUT... -o RUN [any flag of `selfcond score`]
# Submit it with selfcond's environment active, after downloading the model on a login node.
#SBATCH --job-name=selfcond
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=64
#SBATCH --mem=128G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail
umask 077
export HF_HUB_OFFLINE=1

# selfcond starts a private Ray, with SLURM_CPUS_PER_TASK CPUs and the GPUs in CUDA_VISIBLE_DEVICES.
selfcond score --device cuda "$@" &
job=$!

out_of_time() {
  kill -TERM "$job"
  wait "$job" || scontrol requeue "$SLURM_JOB_ID"
  exit
}
trap out_of_time USR1
wait "$job"
