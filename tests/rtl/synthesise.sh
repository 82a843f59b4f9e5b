#!/usr/bin/env bash
# usage: synthesise.sh TOOLS BLOCK [-GPARAMETER=VALUE...]
# Synthesises a shipped block to gates and RAMs with Yosys, and fails on a latch, a loop or a wire without
# exactly one driver. TOOLS is a prefix in which to look for Yosys first.
set -euo pipefail

PATH=$1/bin:$PATH
block=$2
shift 2
if [[ $(yosys -p 'help read_slang' 2>&1) != *SystemVerilog* ]]; then
  echo "skipped: this needs a Yosys with read_slang, such as conda-forge's"
  exit 77
fi
cd "$(dirname "$(readlink -f "$0")")/../../rtl_bridge/blocks"
packages=(*_pkg.sv)
yosys -q -p "read_slang -DSYNTHESIS -y . -I . $* ${packages[*]} $block.sv --top $block" \
  -p "synth -top $block -run :fine; techmap; opt_clean; check -assert; select -assert-none t:*LATCH*; tee -o /dev/stdout stat"
