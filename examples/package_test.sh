#!/usr/bin/env bash
# Installs the build, moves the prefix, and gates a copy of own_kernels with the system's compiler.
# usage: package_test.sh CMAKE BUILD
set -euo pipefail
cmake=$1
build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/own_kernels" "$scratch/project"
"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved prefix"
cd "$scratch/project"

compiler=$(PATH=/usr/bin:$PATH command -v g++)
"$cmake" -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved prefix" -DCMAKE_CXX_COMPILER="$compiler"
"$cmake" --build build
"${cmake%cmake}ctest" --test-dir build --no-tests=error -R 'softmax/f32_own.edges'

expect() {
  local code=0
  "$scratch/moved prefix/bin/kernelgate" "${@:2}" || code=$?
  ((code == $1)) || { echo "kernelgate ${*:2} exited $code, not $1" >&2 && exit 1; }
}
gate=(gate --suite build/own_suite --workload edges --out run.json)
expect 0 run --op matmul --shape 9x9:9x9 --variant eigen
expect 3 "${gate[@]}"
expect 0 accept run.json
expect 0 "${gate[@]}" --op softmax

sed -i 's/value - highest/value + 0 * highest/' kernels.cc
"$cmake" --build build
expect 1 "${gate[@]}" --op softmax
