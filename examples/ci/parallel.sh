#!/usr/bin/env bash
# Runs a suite or a sweep in shards with GNU parallel, and merges their results.
#
#   PARALLEL='--sshlogin node1,node2' parallel.sh 16 out configs/scenarios --golden traces
#
# Each machine runs one shard at a time on all its cores, and must have hcasim and the current
# folder under the same paths. The results come back over the connection.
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
seq "$shards" | parallel --jobs 1 --workdir "$PWD" --quote -I %shard% \
  --results "$results/shard-%shard%.out" \
  "$hcasim" run --json --shard "%shard%/$shards" "$@" >/dev/null 2>&1 || true

exec "$hcasim" merge "$results"/shard-*.out --junit "$results/junit.xml" --csv "$results/runs.csv"
