#!/usr/bin/env bash
# Uses an installed hcasim as a user would. usage: check.sh PART BUILD_FOLDER PREFIX
set -euo pipefail
part=$1 build=$2 prefix=$3
source_dir=${0%/tests/*}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
PATH=$prefix/bin:$PATH

fail() {
  echo "$*" >&2
  exit 1
}

# prints TEXT COMMAND...
prints() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1': $output"
}

# refuses TEXT COMMAND...
refuses() {
  local output
  output=$("${@:2}" 2>&1) && fail "${*:2} succeeded: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not say '$1': $output"
}

check_install() {
  rm -rf "$prefix"
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv first "$prefix"
  [[ -z $(find "$prefix" -type l) ]] || fail "links are installed"
  ! grep -rIlF -e "$work" -e "$source_dir/" "$prefix" ||
    fail "these files name the build or the first prefix"
}

check_command() {
  prints "connectx-3  mlx4    4099" hcasim adapters
  prints "owner_bit  " hcasim example
  prints "$prefix/share/hcasim/scenarios" hcasim example --folder
  refuses "did you mean 'owner_bit'" hcasim example ownerbit
  refuses "'hcasim example inline_read > inline_read.yaml'" hcasim run inline_read
  hcasim example inline_read >mine.yaml
  refuses "Commands:" hcasim
  refuses "did you mean 'run'" hcasim rnu mine.yaml
  refuses "as in 'hcasim run mine.yaml'" hcasim mine.yaml
  refuses "did you mean '--adapter'" hcasim run --adaptor=connectx-3 mine.yaml
  refuses "did you mean mine.yaml" hcasim run mine
  [[ $(hcasim help run) == "$(hcasim run --help)" ]] || fail "help and --help differ"
  prints PASS hcasim run mine.yaml
  prints mlx5_1 hcasim exec -- ibv_devinfo
  prints "$prefix/lib/" hcasim exec -- printenv LD_PRELOAD
}

# completions WORD...
completions() {
  # shellcheck source=/dev/null
  source "$prefix/share/bash-completion/completions/hcasim"
  COMP_WORDS=(hcasim "$@") COMP_CWORD=$#
  _hcasim
  echo "<${COMPREPLY[*]}>"
}

check_manual() {
  local command option
  prints "<exec example>" completions ex
  prints "<--junit>" completions run --ju
  prints "<connectx-3>" completions perf --adapter connectx-3
  prints "<owner_bit>" completions example o
  prints "<write_lat write_bw>" completions perf w
  prints "<ethernet>" completions exec --link e
  prints "<>" completions exec -- ls --a
  groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/hcasim.1" >page 2>warnings
  [[ ! -s warnings ]] || fail "$(cat warnings)"
  for command in $(completions '' | tr -d '<>'); do
    [[ $command != -* ]] || continue
    prints Example hcasim "$command" --help
    grep -q "^   hcasim $command" page || fail "the man page lacks $command"
    for option in $(hcasim "$command" --help | grep -oE '^  (-.,)?--[a-zA-Z_-]+'); do
      [[ $option == -h,* ]] || grep -qF -e "$option" page || fail "the man page lacks $option"
    done
  done
}

# validate KIND [FILE...]
validate() {
  local document instances=()
  rm -f document-*
  yq -c . "${@:2}" | split -l 1 -a 4 - document-
  for document in document-*; do instances+=(-i "$document"); done
  /usr/bin/python3 -m jsonschema "${instances[@]}" "$prefix/share/hcasim/schemas/$1.json"
}

check_schema() {
  local scenarios
  mapfile -t scenarios < <(find "$prefix/share/hcasim/scenarios" -name '*.yaml')
  cat >spellings.yaml <<'END'
vars: {size: 4KiB}
qps: {a: {host: left, type: IBV_QPT_RC, peer: b, mtu: "1024"}, b: {host: right, type: RC}}
steps:
  - post_send: {qp: a, opcode: RDMA-Write, length: $size, remote: target, signaled: "yes"}
  - wait: 10 us
buffers: {target: {host: right, size: 4K}}
END
  prints PASS hcasim run spellings.yaml
  validate scenario "${scenarios[@]}" spellings.yaml
  validate profile "$prefix"/share/hcasim/adapters/*.yaml

  cat >bad.yaml <<'END'
qps: {a: {host: left, mut: 1024, type: rx}}
hosts: {left: {lmc: 8}}
buffers: {b: {host: left, size: 4KB}}
steps:
  - wait: 10 fortnights
  - poll: {cq: a, expect: [{wc: {status: {nto: success}}}]}
  - {wait: 1us, post_send: {qp: a}}
END
  local fault
  validate scenario bad.yaml 2>faults && fail "a bad scenario passed"
  for fault in "'mut'" "'rx'" "maximum of 7" "'4KB'" fortnights "'nto'" "too many properties"; do
    prints "$fault" cat faults
  done
  refuses "'lanez'" validate profile <<<'pcie: {lanez: 8}'
}

check_plugin() {
  cat >own.yaml <<'END'
link: ethernet
fabric: leaf_spine
profile:
  link: {ecn: true, ethernet_gbps: 10, routing: in_turn}
  congestion: {control: aimd}
hosts: {one: {}, two: {}, sink: {}}
qps: {a: {host: one, peer: x}, b: {host: two, peer: y}, x: {host: sink}, y: {host: sink}}
steps:
  - traffic: {qp: [a, b], opcode: rdma_write, length: 64KiB, count: 64}
  - switch_counters: {of: spine0:2, tx_packets: 4096}
  - switch_counters: {of: spine1:2, tx_packets: 4096}
  - switch_counters: {max_queue_bytes: {max: 300000}}
END
  refuses "unknown link.routing 'in_turn'" hcasim run own.yaml
  prints PASS hcasim run own.yaml --plugin out/own_policies.so
  refuses "max_queue_bytes" hcasim run own.yaml --plugin out/own_policies.so --set congestion.control=none
  refuses "has no hcasim_add_policies" hcasim run own.yaml --plugin "$(g++ -print-file-name=libm.so.6)"
}

check_library() {
  cmake -S "$prefix/share/doc/hcasim/examples/library" -B out -G Ninja --log-level=WARNING \
    -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build out --parallel 1
  out/channel_test | tee printed
  ! grep Warning printed || fail "SystemC warns"
  prints "right.ram stores 5 bytes" out/platform
  prints "success: hello" out/platform

  check_plugin

  local fast slow
  out/virtual_platform >printed
  prints "found 15b3:1017, BAR 0 at 0x80000000 with 32 MiB" cat printed
  fast=$(sed -n 's/^memory of 10 ns: irq 42 after \([0-9]*\) ns, success: hello$/\1/p' printed)
  slow=$(sed -n 's/^memory of 500 ns: irq 42 after \([0-9]*\) ns, success: hello$/\1/p' printed)
  # The payload is read and written, and then come the CQE and the EQE.
  ((fast > 0 && slow - fast >= 4 * (500 - 10))) || fail "the slow memory does not show: $(<printed)"
}

# The lines of docs/library.md, on a repository of the sources as they are now. To stay quick it
# builds and runs only the lowest layer; for the whole library it compiles a user's file, and reads
# the commands that would do the rest.
check_fetch() {
  mkdir repository user
  cp -r "$source_dir"/{CMakeLists.txt,cmake,configs,driver_shim,firmware_if,model,rtl_bridge,runner} repository
  git -C repository init -q -b main
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@example.org commit -qm Sources
  cp "$source_dir/examples/library/channel_test.cpp" "$source_dir"/examples/library/channel.?pp user
  cat >user/family.cpp <<'END'
#include <iostream>

#include "firmware_if/formats/family.hpp"

int main() { std::cout << hcasim::mlx5::family().cqe.size << " bytes\n"; }
END
  cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
find_package(GTest REQUIRED)
add_executable(my_test channel.cpp channel_test.cpp)
$(sed -n "/^include(FetchContent)/,/^target_link/{s|<url>|file://$work/repository|;s|<commit>|main|;p}" \
    "$source_dir/docs/library.md")
add_executable(family family.cpp)
target_link_libraries(family PRIVATE hcasim::firmware_if)
END
  cmake -S user -B out -G Ninja --log-level=WARNING
  cmake --build out --parallel 1 --target family CMakeFiles/my_test.dir/channel_test.cpp.o
  prints "64 bytes" out/family
  ninja -C out -t commands all >plan
  prints "libhcasim_library.a" grep -e "-o my_test" plan
  ! grep -e "bin/hcasim" -e "hcasim-src/tests/" plan || fail "the user's build makes more than it links"
  ! grep -oE "libhcasim_(rtl_bridge|output|scenarios|recordings|decode|perf|exec)\.a" plan ||
    fail "the library links more than the testbed"
}

check_debian() {
  local library
  cpack --config "$build/CPackConfig.cmake" -B "$work" >/dev/null
  for library in ibverbs-providers libibverbs1 libsystemc libisal2 libyaml-cpp; do
    prints "$library" dpkg-deb --field hcasim_*.deb Depends
  done
  prints "hcasim (= " dpkg-deb --field libhcasim-dev_*.deb Depends
  prints ./usr/include/hcasim/simulated_pair.hpp dpkg-deb --contents libhcasim-dev_*.deb
  dpkg-deb --extract hcasim_*.deb root
  [[ ! -e root/usr/include ]] || fail "the command's package has headers"
  prints PASS root/usr/bin/hcasim run root/usr/share/hcasim/scenarios/examples
  prints mlx5_1 root/usr/bin/hcasim exec -- ibv_devinfo
  ls root/usr/lib/libhcasim_bench.so root/usr/share/hcasim_rtl/bench/hcasim_bench{.h,.py,_pkg.sv}
}

"check_$part"
