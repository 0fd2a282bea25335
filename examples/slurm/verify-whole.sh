#!/bin/sh
# The last step: joins the parts' lists, verifies the whole tree against them, and sums the parts' reports.
# Usage: verify-whole.sh PUBLIC_KEY TREE OUTPUT_DIRECTORY PARTS
#SBATCH --cpus-per-task=8
set -eu
out=$3 parts=$4
each() { for part in $(seq 0 $((parts - 1))); do cat "$out/part-$part.$1"; done; }
each jsonl >"$out/signatures.jsonl"
pqsign verify -p "$1" --tree "$2" --signatures "$out/signatures.jsonl" --threads "$SLURM_CPUS_PER_TASK"
each json | jq -s '{parts: length, items: (map(.items.ok) | add), bytes: (map(.bytes) | add),
  longest_part_seconds: (map(.seconds) | max)}' >"$out/total.json"
