#!/usr/bin/env bash
# usage: peer.sh HCASIM
# Cycles and payload per CPU-second of the shipped peer, as a ConnectX-5 writes to its memory.
set -euo pipefail

ROUNDS=${ROUNDS:-3}
# shellcheck source=tests/bench/measure.sh
source "$(dirname "$(readlink -f "$0")")/../measure.sh"

cat >"$scratch/writes.yaml" <<'END'
adapter: connectx-5
link: ethernet
qps: {a: {host: left, peer: b, mtu: 4096}, b: {host: right}}
buffers: {target: {host: right, size: 8MiB}}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 8MiB, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
END

for options in "" "--lockstep --backpressure 0"; do
  label="the peer${options:+ in lockstep}"
  # shellcheck disable=SC2086 # Several words.
  add "$label" "$1" run "$scratch/writes.yaml" --rtl peer $options
  measure
  cycles=$(sed -nE 's/.*peer_cycles ([0-9]+).*/\1/p' "$scratch/output")
  echo "RTL: $label runs $(calculate %.1f "$cycles / ${seconds[$label]} / 1e6") M cycles/s," \
    "and stores $(calculate %.1f "8 / ${seconds[$label]}") MiB/s"
done
