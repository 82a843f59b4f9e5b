#!/usr/bin/env bash
# usage: run.sh FUZZER DIRECTORY [LIBFUZZER_OPTION...]
# Runs a fuzzer on its seeds and on DIRECTORY/corpus, which grows. An input that fails is left in
# DIRECTORY.
set -euo pipefail

fuzzer=$1 directory=$2
shift 2
dictionary=$(dirname "$0")/targets/$(basename "$fuzzer" _fuzzer).dict
[[ ! -f $dictionary ]] || set -- -dict="$dictionary" "$@"

mkdir -p "$directory/corpus"
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
exec "$fuzzer" --seeds="$directory/corpus" -artifact_prefix="$directory/" -timeout=10 \
  -len_control=20 -entropic_scale_per_exec_time=1 -print_funcs=0 -print_final_stats=1 "$@" "$directory/corpus"
