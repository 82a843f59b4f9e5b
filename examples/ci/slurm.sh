#!/usr/bin/env bash
# Runs a suite or a sweep as a Slurm job array, waits, and merges the shards' results.
#
#   slurm.sh 16 out configs/scenarios --golden traces
#
# All nodes must see hcasim and the current folder. SBATCH_PARTITION and the like choose resources.
set -euo pipefail
if (($# < 3)); then
  echo "usage: $0 SHARDS RESULTS_DIR ARGUMENT_OF_HCASIM_RUN..." >&2
  exit 2
fi
shards=$1 results=$2
shift 2
hcasim=$(command -v "${HCASIM:-hcasim}") || { echo "put hcasim on PATH, or set HCASIM" >&2; exit 2; }
mkdir -p "$results"
rm -f "$results"/shard-*

# A shard with a failed run exits 1. The merge gives the verdict, and refuses if a shard is missing.
sbatch --wait --job-name=hcasim --array="1-$shards" \
  --output="$results/shard-%a.json" --error="$results/shard-%a.log" \
  /dev/stdin "$hcasim" "$@" <<'END' || true
#!/bin/sh
hcasim=$1
shift
exec "$hcasim" run --json --jobs "$SLURM_CPUS_ON_NODE" \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" "$@"
END

exec "$hcasim" merge "$results"/shard-*.json --junit "$results/junit.xml" --csv "$results/runs.csv"
