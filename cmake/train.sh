#!/usr/bin/env bash
# usage: train.sh HCASIM
# The work by which a profile-guided build is optimised: a broad mix, with other sizes than the
# benchmark's.
set -euo pipefail

hcasim=$1
works=(
  "write_bw -s 32 -n 400000"
  "write_bw -s 16384 -m 4096 -n 100000"
  "write_bw -s 32768 -m 2048 -n 20000 --fabric switch --link ethernet"
  "write_bw -s 512 -n 1000 -q 100 -Q 1"
  "send_bw -s 128 -n 200000"
  "send_bw -s 1024 -n 100000 -c UD"
  "send_bw -s 16384 -m 4096 -n 50000 --use-srq"
  "read_bw -s 128 -n 200000"
  "read_bw -s 16384 -m 4096 -n 50000"
  "atomic_bw -n 100000"
  "send_lat -s 8 -n 30000"
  "write_bw -s 131072 -m 4096 -n 150 --hosts 54 --pattern permutation --fabric fat-tree"
  "write_bw -n 400 --hosts 8 --pattern incast --fabric fat-tree --link ethernet --set link.priorities=true"
)
for adapter in connectx-3 connectx-5; do
  for work in "${works[@]}"; do
    read -ra arguments <<<"$work"
    "$hcasim" perf "${arguments[@]}" --adapter $adapter >/dev/null
  done
done
"$hcasim" perf flows --hosts 12 --fabric fat-tree --link ethernet --set link.ecn=true >/dev/null
"$hcasim" run "$("$hcasim" example --folder)" >/dev/null
