#!/usr/bin/env bash
# usage: exec_with.sh BUILD_FOLDER LIBRARY PROGRAM [ARGUMENT...]
# Runs the program under a copy of `hcasim exec` that preloads LIBRARY.
set -euo pipefail

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
mkdir "$prefix"/{bin,lib}
cp "$1/bin/hcasim" "$prefix/bin"
cp -P -r "$1/share" "$prefix"
cp "$2" "$prefix/lib"
setarch -R "$prefix/bin/hcasim" exec -q -- "${@:3}"
