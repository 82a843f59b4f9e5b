#!/usr/bin/env bash
# usage: slots.sh HCASIM
# Cycles per CPU-second of the shipped peer, as a ConnectX-5 writes to its memory, and of the shipped
# send_queue under small writes.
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

cat >"$scratch/requests.yaml" <<'END'
adapter: connectx-5
qps: {a: {host: left, peer: b}, b: {host: right}}
steps: [traffic: {qp: a, opcode: rdma_write, length: 64, count: 300000}]
END

# time_slot SLOT SCENARIO AMOUNT UNIT
time_slot() {
  local options label cycles
  for options in "" "--lockstep --backpressure 0"; do
    label="$1${options:+ in lockstep}"
    # shellcheck disable=SC2086 # Several words.
    add "$label" "$hcasim" run "$scratch/$2.yaml" --rtl "$1" $options
    measure
    cycles=$(sed -nE "s/.*$1_cycles ([0-9]+).*/\\1/p" "$scratch/output")
    echo "RTL: $label runs $(calculate %.1f "$cycles / ${seconds[$label]} / 1e6") M cycles/s," \
      "and takes $(calculate %.1f "$3 / ${seconds[$label]}") $4/s"
  done
}

hcasim=$1
time_slot peer writes 8 MiB
time_slot send_queue requests 0.3 "M WQEs"
