#!/usr/bin/env bash
# Makes an archive whose `kernelgate/run` is `./dev run` with no checkout and no environment.
# usage: package.sh CMAKE BUILD ARCHIVE
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/kernelgate

"$1" --install "$2" --prefix "$prefix" --strip >/dev/null
mkdir "$prefix/results"
cp -r "$source/results/baselines" "$prefix/results/"
cp "$source/kernelgate.toml" "$2/left-out.txt" "$prefix/"
cp "$source/cmake/gate.sh" "$prefix/run"
tar -C "$scratch" -czf "$3" kernelgate
