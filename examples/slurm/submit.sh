#!/bin/sh
# Signs a tree as a Slurm job array, then verifies the whole. It prints the ids of the two jobs.
# Usage: submit.sh KEY_NAME TREE OUTPUT_DIRECTORY PARTS   all on a file system that the nodes share
set -eu
here=$(dirname "$0")
mkdir -p "$3"
array=$(sbatch --parsable --requeue --array="0-$(($4 - 1))" --output="$3/part-%a.log" "$here/sign-part.sh" "$1.key" "$2" "$3" "$4")
echo "$array"
sbatch --parsable --dependency="afterany:$array" --output="$3/whole.log" "$here/verify-whole.sh" "$1.pub" "$2" "$3" "$4"
