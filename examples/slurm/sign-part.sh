#!/bin/sh
# One task of the array. Its list appears whole or not at all, so a task that dies can simply be run again.
# A GPU pays from about 100,000 files in a part. For fewer, or on a cluster with none, take out --gres.
# Usage: sign-part.sh KEY TREE OUTPUT_DIRECTORY PARTS
#SBATCH --cpus-per-task=8
#SBATCH --gres=gpu:1
set -eu
part=$SLURM_ARRAY_TASK_ID
exec pqsign sign -k "$1" --tree "$2" --shard "$part/$4" --signatures "$3/part-$part.jsonl" --report "$3/part-$part.json" \
  --threads "$SLURM_CPUS_PER_TASK"
