#!/bin/sh
# One task of the array. Its list appears whole or not at all, so a task that dies can simply be run again.
# Usage: sign-part.sh KEY TREE OUTPUT_DIRECTORY PARTS
set -eu
part=$SLURM_ARRAY_TASK_ID
exec pqsign sign -k "$1" --tree "$2" --shard "$part/$4" --signatures "$3/part-$part.jsonl" --report "$3/part-$part.json"
