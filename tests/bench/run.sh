#!/usr/bin/env bash
# usage: run.sh BUILD_DIRECTORY [PART...]
# The parts are peers, paths, growth, tools, rtl, exec and vm; the default is all. ROUNDS sets the
# repeats, and HCASIM another build of the command for the parts up to rtl.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
bin=$1/bin
hcasim=${HCASIM:-$bin/hcasim}
shift
# shellcheck source=tests/bench/measure.sh
source "$here/measure.sh"
adapters=(connectx-3 connectx-5)

# add_perf LABEL ARGUMENTS: one measurement on each adapter, labelled "LABEL ADAPTER".
add_perf() {
  local adapter arguments
  read -ra arguments <<<"$2"
  for adapter in "${adapters[@]}"; do
    add "$1 $adapter" "$hcasim" perf "${arguments[@]}" --adapter "$adapter" --json
  done
}

# Packets per CPU-second against ns-3, which has no adapter, driver or payload.
peers() {
  local work size arguments cells adapter baseline
  local works=(
    "4096|write_bw -s 65536 -m 4096 -n 200000"
    "4096|write_bw -s 65536 -m 4096 -n 200000 --fabric switch"
    "4096|send_bw -s 65536 -m 4096 -n 200000"
    "4096|read_bw -s 65536 -m 4096 -n 200000"
    "64|write_bw -s 64 -n 3000000"
    "4096|write_bw -s 524288 -m 4096 -n 64 --hosts 128 --pattern permutation --fabric fat-tree"
  )
  for size in 64 4096; do add "ns-3 $size" "$bin/ns3-baseline" --size=$size --packets=500000; done
  for work in "${works[@]}"; do add_perf "${work#*|}" "${work#*|}"; done
  measure

  heading "Packets per CPU-second" ns-3 "${adapters[@]}"
  for work in "${works[@]}"; do
    IFS='|' read -r size arguments <<<"$work"
    baseline=$(nanoseconds_per_packet "ns-3 $size")
    cells=("$(calculate '%.2f M' "1000 / $baseline")")
    for adapter in "${adapters[@]}"; do
      work=$(nanoseconds_per_packet "$arguments $adapter")
      cells+=("$(calculate '%.2f M' "1000 / $work"), $(calculate %.1fx "$baseline / $work")")
    done
    row "\`perf $arguments\`" "${cells[@]}"
  done
}

# compare TITLE WORK...: each WORK is "ARGUMENTS|ARGUMENTS TO COMPARE WITH".
compare() {
  local title=$1 work arguments reference cells adapter cost
  local -A listed
  shift
  for work; do
    for arguments in "${work%|*}" "${work#*|}"; do
      [[ -v listed[$arguments] ]] || add_perf "$arguments" "$arguments"
      listed[$arguments]=1
    done
  done
  measure

  heading "$title" "Against" "${adapters[@]}"
  for work; do
    IFS='|' read -r arguments reference <<<"$work"
    cells=()
    for adapter in "${adapters[@]}"; do
      cost=$(nanoseconds_per_packet "$arguments $adapter")
      cells+=("$(calculate '%.0f ns' "$cost"), $(calculate %.1fx \
        "$cost / $(nanoseconds_per_packet "$reference $adapter")"), $(megabytes "$arguments $adapter") MB")
    done
    row "\`$arguments\`" "\`$reference\`" "${cells[@]}"
  done
}

paths() {
  local small="write_bw -s 64 -n 1000000" large="write_bw -s 4096 -m 4096 -n 1000000"
  compare "CPU time per packet" \
    "write_bw -s 64 -n 1000000 -Q 1|$small" \
    "send_bw -s 64 -n 1000000|$small" \
    "send_bw -s 64 -n 1000000 -c UD|$small" \
    "send_bw -s 64 -n 1000000 --use-srq|$small" \
    "read_bw -s 64 -n 1000000|$small" \
    "atomic_bw -n 1000000|$small" \
    "write_bw -s 64 -n 1000000 --link ethernet|$small" \
    "send_lat -s 64 -n 300000|$small" \
    "send_lat -s 64 -n 100000 -e|$small" \
    "write_bw -s 64 -n 1000000 -e|$small" \
    "write_bw -s 4096 -m 4096 -n 1000000 --sges 16|$large" \
    "write_bw -s 65536 -m 256 -n 8000|write_bw -s 256 -n 1000000" \
    "write_bw -s 4096 -m 4096 -n 500000 --loss 1%|$large" \
    "write_bw -s 64 -n 400 -q 10000 -t 16 -Q 16|$small" \
    "write_bw -s 64 -n 4000000 --regions 100000|$small"
}

growth() {
  local fabric="--pattern permutation --fabric fat-tree"
  compare "Ten times as much" \
    "write_bw -s 64 -n 10000000|write_bw -s 64 -n 1000000" \
    "write_bw -s 64 -n 400 -q 10000 -t 16 -Q 16|write_bw -s 64 -n 400 -q 1000 -t 16 -Q 16" \
    "write_bw -s 64 -n 4000000 --regions 100000|write_bw -s 64 -n 400000 --regions 10000" \
    "write_bw -s 65536 -m 4096 -n 100 --hosts 1024 $fabric|write_bw -s 65536 -m 4096 -n 100 --hosts 102 $fabric"
}

# pair STEP...: a scenario of two connected QPs.
pair() {
  echo "adapter: connectx-5
qps: {a: {host: left, type: rc, peer: b}, b: {host: right, type: rc}}
buffers: {target: {host: right, size: 64}}
steps:"
  printf '  - %s\n' "$@"
}

# Whole commands.
tools() {
  local steps label option qps run=("$hcasim" run)
  local post="post_send: {qp: a, opcode: rdma_write, length: 64, remote: target}"
  local poll="poll: {cq: a, expect: [{wc: {status: success}}]}"
  pair "$post" "$poll" >"$scratch/small.yaml"
  pair "$post" "$poll" "wait: 3600s" >"$scratch/idle.yaml"
  mapfile -t steps < <(yes "$post"$'\n'"$poll" | head -n 100000)
  pair "${steps[@]}" >"$scratch/steps.yaml"
  pair "repeat: {times: 100000, steps: [{$post}, {$poll}]}" >"$scratch/repeat.yaml"
  (yes "[ 1234.567890] usb 1-1: new high-speed USB device number 2 using xhci_hcd" || true) |
    head -c 100000000 >"$scratch/kernel.log"
  "${run[@]}" -v "$scratch/small.yaml" >>"$scratch/kernel.log"

  add "A scenario of one request" "${run[@]}" "$scratch/small.yaml"
  add "The same, and a simulated hour of idling" "${run[@]}" "$scratch/idle.yaml"
  add "The shipped suite" "${run[@]}" "$here/../../configs/scenarios"
  add "100,000 written-out steps" "${run[@]}" "$scratch/steps.yaml"
  add "100,000 rounds of a post and a poll" "${run[@]}" "$scratch/repeat.yaml"
  for option in trace pcap timeline vcd report; do
    add "The same with \`--$option\`" "${run[@]}" "$scratch/repeat.yaml" "--$option" "$scratch/$option"
  done
  add "The same with \`--golden --update\`" "${run[@]}" "$scratch/repeat.yaml" --golden "$scratch/golden" --update
  for option in cqe_writer doorbell; do
    add "The same with \`--rtl $option\`" "${run[@]}" "$scratch/repeat.yaml" --rtl $option
  done
  add "\`decode\` of a log of 100 MB" "$hcasim" decode "$scratch/kernel.log"
  for qps in 400 4000; do
    add "\`ib_write_bw -q $qps -n 5\` under \`exec\`: mostly set-up and tear-down" "$hcasim" exec -- \
      "$here/../exec/pair.sh" mlx5_0 mlx5_1 ib_write_bw -s 64 -n 5 -q $qps -N
  done
  local shown=("${labels[@]}")
  measure

  heading Command "CPU time" Memory
  for label in "${shown[@]}"; do row "$label" "${seconds[$label]} s" "$(megabytes "$label") MB"; done
}

(($#)) || set -- peers paths growth tools rtl exec vm
for part; do
  case $part in
    peers | paths | growth | tools) "$part" ;;
    rtl) echo && "$bin/rtl-bench" && "$here/rtl/slots.sh" "$hcasim" && "$here/rtl/benches.sh" "$bin/.." ;;
    exec) echo && "$here/exec/run.sh" "$bin/.." ;;
    vm) "$here/vm/run.sh" "$bin/.." ;;
    *)
      echo "There is no part '$part'. The parts are peers, paths, growth, tools, rtl, exec and vm." >&2
      exit 2
      ;;
  esac
done
