#!/usr/bin/env bash
# Runs an installed example of a bench, and then plants a bug in its design.
# usage: check_example.sh dpi|cocotb PREFIX TOOLS, where TOOLS may have cocotb.
set -euo pipefail
example=$1 prefix=$2 tools=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$prefix/share/doc/hcasim/examples/$example"/* .
export PATH=$prefix/bin:$PATH PYTHONDONTWRITEBYTECODE=1

fail() {
  cat printed >&2
  echo "$*" >&2
  exit 1
}

# ends passes|fails PATTERN MAKE_ARGUMENT...
ends() {
  local outcome=passes
  make "${@:3}" >printed 2>&1 || outcome=fails
  [[ $outcome == "$1" ]] || fail "the example $outcome"
  grep -qE "$2" printed || fail "the example does not print: $2"
}

# plant FILE FROM TO
plant() {
  local text
  text=$(<"$1")
  [[ $text == *"$2"* ]] || { echo "$1 lacks: $2" >&2 && exit 1; }
  echo "${text/"$2"/"$3"}" >"$1"
}

check_dpi() {
  cc -std=c99 -pedantic-errors -fsyntax-only -x c "$prefix/share/hcasim_rtl/bench/hcasim_bench.h"
  # A plusarg turns the bug on, so that one build does for both.
  cp "$prefix/share/hcasim_rtl/blocks/doorbell.sv" .
  # shellcheck disable=SC2016 # It is Verilog.
  plant doorbell.sv '= doorbell_q.index;' \
    '= doorbell_q.index & ($test$plusargs("bug") != 0 ? 3 : -1);'
  export DESIGN=doorbell.sv VERILATOR_FLAGS='-Wno-WIDTH -MAKEFLAGS "OPT_FAST=-O0 OPT_GLOBAL=-O0"'
  ends passes '^8 runs: 8 passed'
  ends fails 'BlueFlame doorbell of QP 0x[0-9a-f]+, .* differs in index: model 0x4, block 0x0' \
    PLUSARGS=+bug
}

check_cocotb() {
  [[ ! -d $tools ]] || PATH=$tools/bin:$PATH
  # One that is there and does not run is a failure.
  local version=
  ! command -v cocotb-config >/dev/null || version=$(cocotb-config --version)
  if [[ $version != 2.* ]] || ! command -v iverilog >/dev/null; then
    echo "Skipped: it needs cocotb 2 and Icarus Verilog; ./dev test gets cocotb with micromamba."
    exit 77
  fi
  export COCOTB_RANDOM_SEED=1
  ends passes '2 runs: 2 passed'
  # The FIFO takes one beat more than it holds.
  plant frame_fifo.sv 'used < Depth' 'used <= Depth'
  rm -r sim_build
  ends fails 'port on left, .* frame 1 on tx_out_tdata_o differs in byte'
}

"check_$example"
