#!/usr/bin/env bash
# usage: benches.sh BUILD_DIRECTORY
# Cycles per CPU-second of the two example benches, with the model's process and their start-up.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
HCASIM=$(realpath "$1")
export HCASIM PYTHONDONTWRITEBYTECODE=1 COCOTB_RANDOM_SEED=1 ROUNDS=${ROUNDS:-3}
# shellcheck source=tests/bench/measure.sh
source "$here/../measure.sh"
cp -r "$here"/../../../examples/{dpi,cocotb} "$scratch"

cat >"$scratch/doorbells.yaml" <<'END'
adapter: connectx-5
hosts: {left: {}}
steps: [{random: {slot: doorbell, jobs: 40000, backpressure: 0}}]
END
cat >"$scratch/frames.yaml" <<'END'
adapter: connectx-5
link: ethernet
qps: {a: {host: left, peer: b}, b: {host: right}}
buffers: {target: {host: right, size: 256KiB}}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 256KiB, remote: target}
  - poll: {cq: a, expect: [{}]}
END

# report LABEL COMMAND...
# hcasim counts the nanoseconds for which the bench is busy, and both examples run at 250 MHz.
report() {
  local busy
  add "$@"
  measure
  busy=$(sed -nE 's/.*_cycles ([0-9]+).*/\1/p' "$scratch/output")
  echo "RTL: $1 runs $(calculate %.0f "$busy / 4 / ${seconds[$1]} / 1000") k cycles/s"
}

make -s -C "$scratch/dpi" verilate >/dev/null
report "the DPI bench" "$scratch/dpi/obj_dir/Vdoorbell_bench" "+run=$scratch/doorbells.yaml"

[[ ! -d $HCASIM/tools ]] || PATH=$HCASIM/tools/bin:$PATH
if command -v cocotb-config >/dev/null; then
  report "the cocotb bench" make -C "$scratch/cocotb" "RUN=$scratch/frames.yaml"
else
  echo "RTL: the cocotb bench is skipped, since cocotb is not installed"
fi
