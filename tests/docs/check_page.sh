#!/usr/bin/env bash
# Does what a page of the manual shows, in a scratch folder that looks like a built checkout.
# usage: check_page.sh BUILD_FOLDER PAGE, where PAGE is such as docs/perf.md, or `help` for the
# examples in each command's --help.
#
#   A block marked   is checked thus
#   sh               Each command must succeed.
#   console          Each command after "$ " must print the lines below it, in which "..." stands
#                    for any text. It must succeed, unless those show a FAIL or a BAD.
#   yaml             If it has `steps`, it is a scenario, which must pass.
#
# Any other block fails the test, unless rules.sh uses it or exempts it with a reason.
set -euo pipefail
shopt -s nullglob
build=$(realpath "$1") page=$2
source_dir=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'jobs -pr | xargs -r kill; rm -rf "$work"' EXIT
export HOME=$work/home PATH=$work/bin:$build/bin:$PATH HCASIM_CACHE_DIR=$work/cache
declare -A exempt_commands
readonly seconds_for_a_command=120

fail() {
  echo "$page:$*" >&2
  exit 1
}

# A block is the file LINE.LANGUAGE in blocks/, and gets a namesake in seen/ once it is dealt with.
split_blocks() {
  awk -v folder="$work/blocks" '
    /^ *```/ && file { close(file); file = ""; next }
    /^ *```/ { sub(/ *```/, ""); file = sprintf("%s/%04d.%s", folder, NR, $0); next }
    file { print > file }'
}

line_of() {
  local name=${1##*/}
  echo $((10#${name%%.*}))
}

is_seen() { [[ -e $work/seen/${1##*/} ]]; }

# Prints the names of the blocks that hold this text, and marks them.
take_blocks() {
  local block found=
  for block in "$work"/blocks/*; do
    grep -qF -e "$1" "$block" || continue
    touch "$work/seen/${block##*/}"
    echo "$block"
    found=1
  done
  [[ $found ]] || fail " a rule is stale: no block has '$1'"
}

squeeze() { sed -E 's/[ \t]+/ /g; s/ $//'; }

# compare LINE SHOWN PRINTED
compare() {
  local pattern
  pattern=$(squeeze <<<"$2" | sed 's/[][\\*?(|]/\\&/g; s/\.\.\./*/g')
  # shellcheck disable=SC2053  # It is meant as a pattern.
  [[ $(squeeze <<<"$3") == $pattern ]] ||
    fail "$1: the page (<) differs from what was printed (>):"$'\n'"$(diff -b <(echo "$2") <(echo "$3"))"
}

# run_command LINE COMMAND [SHOWN_OUTPUT]
run_command() {
  local pattern printed status=0 expected=0
  for pattern in "${!exempt_commands[@]}"; do
    [[ $2 =~ $pattern ]] || continue
    echo "$page:$1: not run (${exempt_commands[$pattern]}): $2"
    return
  done
  echo "$page:$1: $2"
  if [[ $2 == *'# in one terminal' ]]; then
    timeout $seconds_for_a_command bash -c "$2" </dev/null &
    sleep 1
    return
  fi
  timeout $seconds_for_a_command bash -e -o pipefail -c "$2" </dev/null &>"$work/printed" || status=$?
  printed=$(<"$work/printed")
  ! grep -q '^FAIL ' <<<"${3-}" || expected=1
  ! grep -q '^BAD ' <<<"${3-}" || expected=2
  ((status == expected)) || fail "$1: the command ended with status $status:"$'\n'"$printed"
  [[ $2 != *'# in another' ]] || wait $! || fail "$1: the command before it failed"
  (($# < 3)) || compare "$1" "$3" "$printed"
}

is_complete() { [[ $1 != *\\ ]] && bash -n -c "$1" 2>/dev/null; }

# Each command may take several lines. In a console block, what follows it is its output.
run_block() {
  local lines at=0 line command output
  mapfile -t lines <"$1"
  while ((at < ${#lines[@]})); do
    line=$(($(line_of "$1") + at + 1)) command=${lines[at++]} output=
    [[ $1 == *.sh || $command == '$ '* ]] || fail "$line: a console block starts with '\$ '"
    until is_complete "$command" || ((at == ${#lines[@]})); do command+=$'\n'${lines[at++]}; done
    if [[ $1 == *.sh ]]; then
      run_command "$line" "$command"
      continue
    fi
    while [[ ${lines[at]-$ } != '$ '* ]]; do output+=${lines[at++]}$'\n'; done
    run_command "$line" "${command#$ }" "${output%$'\n'}"
  done
}

# What follows is for rules.sh, which names a block by some text in it.

# Deals with the blocks that need no rule. A rule calls it if it has more to do afterwards.
run_blocks() {
  local block
  for block in "$work"/blocks/*; do
    ! is_seen "$block" || continue
    if [[ $block == *.sh || $block == *.console ]]; then
      run_block "$block"
    elif [[ $block == *.yaml ]] && grep -q '^steps:' "$block"; then
      run_command "$(line_of "$block")" "hcasim run $block"
    else
      continue
    fi
    touch "$work/seen/${block##*/}"
  done
}

# shown TEXT: prints the block.
shown() {
  local blocks
  blocks=$(take_blocks "$1")
  cat "${blocks%%$'\n'*}"
}

# prints TEXT COMMAND: the block is the command's output.
prints() {
  local block
  block=$(take_blocks "$1")
  run_command "$(line_of "$block")" "$2" "$(<"$block")"
}

# exempt TEXT REASON
exempt() {
  local blocks block
  blocks=$(take_blocks "$1")
  while read -r block; do echo "$page:$(line_of "$block"): not run ($2)"; done <<<"$blocks"
}

# exempt_command REGEX REASON
exempt_command() { exempt_commands[$1]=$2; }

# stand_in PROGRAM COMMAND: for a program that the reader has, and a test has not.
stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"$work/bin/$1"
  chmod +x "$work/bin/$1"
}

help_page() {
  local command
  echo '```sh'
  for command in '' $(hcasim --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\).*/\1/p'); do
    hcasim help ${command:+"$command"} | sed -n '/^Examples\?:/,/^$/s/^  //p'
  done
  echo '```'
}

mkdir "$work"/{bin,blocks,seen,home,checkout}
cd "$work/checkout"
cp -r "$source_dir"/{configs,examples,rtl_bridge,tests,traces} .
ln -s "$build" build
# Verilator's runtime takes long to compile, and the build has done so.
mkdir -p "$HCASIM_CACHE_DIR/rtl"
for runtime in "$build"/cache/rtl/runtime-*/; do ln -s "$runtime" "$HCASIM_CACHE_DIR/rtl"; done
if [[ $page == help ]]; then help_page; else cat "$source_dir/$page"; fi | split_blocks

# shellcheck source=tests/docs/rules.sh
source "$source_dir/tests/docs/rules.sh"
rule=rules_for_$(basename "$page" .md | tr A-Z- a-z_)
if declare -F "$rule" >/dev/null; then "$rule"; fi
run_blocks
for block in "$work"/blocks/*; do
  is_seen "$block" ||
    fail "$(line_of "$block"): nothing checks this block; see the head of tests/docs/check_page.sh"
done
