#!/usr/bin/env bash
# Checks, times and compares the CUDA variants on this machine's GPU, from an unpacked bundle.
# usage: gpu.sh FOLDER [STEP...]    Every step runs, even after one fails; the default is all.
#   check     edges and smoke, also under compute-sanitizer. Leaves FOLDER/run.json, to `accept`
#   faults    the gate must catch each planted fault on this GPU
#   compare   our kernels against cuDNN and cuBLASLt, at batch 1 and 32 and on large inputs
#   pairing   20 unchanged builds must pass the paired gate, and a 5% slowdown must not
set -uo pipefail
root=$(dirname "$(readlink -f "$0")")/..
(($# > 0)) || { sed -n '3,7s/^# //p' "$0" >&2 && exit 2; }
mkdir -p "$1" && out=$(readlink -f "$1") || exit 2
shift
(($# > 0)) || set -- check faults compare pairing
cd "$root" || exit 2
readonly kernelgate=bin/kernelgate faulty=(--suite bin/cuda-faults --op matmul)

check() { $kernelgate run --sanitize --out "$out/run.json" --html "$out/run.html"; }

faults() {
  local options=("${faulty[@]}" --shape 5x300:300x67 --no-timing)
  $kernelgate run "${options[@]}" --variant '^(none|paced)$' || return
  $kernelgate run "${options[@]}" --out "$out/faults.json"
  [[ $(grep -c '"status":"ok"' "$out/faults.json") == 2 ]]
}

compare() {
  local status=0 batch
  for batch in 1 32; do
    $kernelgate compare --workload layers --batch $batch --out "$out/batch-$batch.json" || status=$?
  done
  $kernelgate compare --workload large --out "$out/large.json" || status=$?
  return $status
}

pairing() {
  local options=(--baseline "$out/pairing" --variant '^f16_cuda$' --op conv --workload smoke) passes=0
  $kernelgate run "${options[@]:2}" --out "$out/pairing.json" &&
    $kernelgate accept "$out/pairing.json" "${options[@]:0:2}" || return
  for _ in {1..20}; do
    $kernelgate gate "${options[@]}" --against-suite bin/kernelgate-cuda >/dev/null && ((++passes))
  done
  echo "An unchanged build passed $passes times in 20."
  printf '#!/bin/sh\nPACED_MICROSECONDS=400 exec bin/cuda-faults "$@"\n' >"$out/quicker"
  chmod +x "$out/quicker"
  PACED_MICROSECONDS=420 $kernelgate gate "${faulty[@]}" --shape 1x1:1x1 --variant paced \
    --against-suite "$out/quicker" --json >"$out/slowdown.json"
  grep -q '"timing":"slower"' "$out/slowdown.json" && echo "A 5% slowdown was blocked." && ((passes == 20))
}

status=0
for step in "$@"; do
  case $step in
    check) check ;;
    faults) faults ;;
    compare) compare ;;
    pairing) pairing ;;
    *) echo "no step is called '$step'" && (exit 2) ;;
  esac 2>&1 | tee "$out/${step//\//_}.txt"
  code=${PIPESTATUS[0]}
  echo "gpu.sh: $step exited with $code" >&2
  ((status != 0)) || status=$code
done
exit "$status"
