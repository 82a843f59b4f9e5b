#!/usr/bin/env bash
# Each link within the manual must lead to a file and a heading, and the README must name each page.
set -euo pipefail
cd "$(dirname "$0")/../.."
status=0

complain() {
  echo "$*" >&2
  status=1
}

without_blocks() { awk '/^ *```/ { inside = !inside } !inside' "$1"; }

# As GitHub makes them from headings.
anchors_of() {
  without_blocks "$1" | sed -nE 's/^#+ //p' | tr -cd '[:alnum:] _\n-' | tr 'A-Z ' 'a-z-'
}

for page in README.md CHANGELOG.md docs/*.md docs/*/*.md; do
  while IFS='#' read -r file anchor; do
    [[ $file != *://* ]] || continue
    target=${file:+$(dirname "$page")/$file}
    if [[ ! -e ${target:=$page} ]]; then
      complain "$page: there is no $target"
    elif [[ $anchor ]] && ! grep -qxF -e "$anchor" <<<"$(anchors_of "$target")"; then
      complain "$page: $target has no heading for #$anchor"
    fi
  done < <(without_blocks "$page" | grep -oE '\]\([^) ]+\)' | tr -d '])(')
  [[ $page == README.md ]] || grep -qF "($page)" README.md || complain "README.md does not name $page"
done
exit $status
