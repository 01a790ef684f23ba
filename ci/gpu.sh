#!/usr/bin/env bash
# Checks, times and compares the CUDA variants on this machine's GPU, from an unpacked bundle.
# usage: gpu.sh FOLDER [STEP...]
# The default is every step, most valuable first. None needs another to have passed. Each is stopped
# after GPU_STEP_SECONDS (default 300), and leaves FOLDER/STEP.txt and the run files of its parts.
#   facts     the machine, and one kernel that is known to be right
#   check     our kernels on edges and smoke. Leaves FOLDER/run.json, to `accept`
#   peers     cuDNN and cuBLASLt: fp16 on edges, and every precision on smoke
#   compare   our fp16 kernels against theirs, on layers
#   faults    the gate must catch each planted fault, and pass the right kernels
#   pairing   a 5% slowdown must be blocked, and 20 unchanged builds must pass
#   sanitize  compute-sanitizer must find a planted race, and nothing in our fp16 kernels
#   batch32   as compare, on the convolutions at batch 32
#   large     as compare, on the workload of that name
# shellcheck disable=SC2329  # Steps are called by their names.
set -uo pipefail
readonly kernelgate=bin/kernelgate own=(--suite bin/kernelgate-cuda) peers=(--suite bin/kernelgate-cuda-peers)
readonly faulty=(--suite bin/cuda-faults --op matmul) small=(--shape 5x300:300x67 --no-timing)

# Keeps the step's worst code in a file, which outlasts a step that is stopped. 1 outranks the others.
record() { (($1 == 0 || $(<"$status_file") == 1)) || echo "$1" >"$status_file"; }

part() {
  "$@"
  record $?
}

# in_shards NAME COUNT OPTION... makes NAME.json. A step that is stopped keeps the shards that ended.
in_shards() {
  local name=$out/$1 count=$2 shard
  for ((shard = 1; shard <= count; ++shard)); do
    part "$kernelgate" run "${@:3}" --shard "$shard/$count" --out "$name-shard-$shard.json"
  done
  part "$kernelgate" merge "$name"-shard-*.json --out "$name.json" >/dev/null
  [[ ! -e $name.json ]] || rm "$name"-shard-*.json
}

# all_fail FILE OPTION... passes if there are cases, and each of them fails.
all_fail() {
  $kernelgate run "${@:2}" --out "$1"
  (($? == 1)) || return 3
  if grep -vE '"status":"(failed|crashed)"' "$1" | grep '"status":' | cut -c 1-100 | grep .; then
    echo "Those were not caught." && return 1
  fi
}

facts() {
  uname -srm
  echo "$(nproc) cores"
  nvidia-smi --query-gpu=name,driver_version,memory.total,compute_mode,power.limit --format=csv
  compute-sanitizer --version </dev/null
  echo "Libraries are also looked for in $LD_LIBRARY_PATH"
  $kernelgate list "${peers[@]}" --op matmul --op relu --workload smoke --variant '^f16_'
  part "$kernelgate" run "${faulty[@]}" --shape 5x300:300x67 --variant '^none$' --out "$out/facts.json"
}

check() {
  in_shards run 4 "${own[@]}"
  # No edge shape that CUTLASS takes has rows for more than one of its large tiles.
  part "$kernelgate" run "${own[@]}" --op matmul --shape 264x136:136x520 --no-timing
}

peers() {
  part "$kernelgate" run "${peers[@]}" --workload smoke --no-timing --out "$out/peers-smoke.json"
  local ops op options
  # Those that compile a kernel for each shape come last.
  for ops in matmul conv deconv 'pool softmax add multiply permute relu sigmoid tanh silu' \
    'attention gelu gelu_tanh' 'layer_norm rms_norm'; do
    options=(--workload edges --variant '^f16_' --out "$out/peers-${ops%% *}.json")
    for op in $ops; do options+=(--op "$op"); done
    part "$kernelgate" run "${peers[@]}" "${options[@]}"
  done
}

# against_peers NAME OPTION... times our kernels alone if the peers cannot start or plan.
against_peers() {
  local command=("$kernelgate" compare "${own[@]}" --variant '^f16_' --one-draw --out "$out/$1.json" "${@:2}")
  "${command[@]}" "${peers[@]}"
  local code=$?
  ((code == 2)) || return "$code"
  "${command[@]}" && return 3
}

compare() { part against_peers compare --workload layers; }
batch32() { part against_peers batch32 --workload layers --batch 32 --op conv --op deconv; }
large() { part against_peers large --workload large; }

faults() {
  local right='(none|paced|hidden_race|declared_)'
  part "$kernelgate" run "${faulty[@]}" --shape 5x300:300x67 --variant "^$right" --out "$out/faults-right.json"
  part all_fail "$out/faults.json" "${faulty[@]}" "${small[@]}" --variant "^(?!$right)"
}

blocks_a_slowdown() {
  printf '#!/bin/sh\nPACED_MICROSECONDS=400 exec bin/cuda-faults "$@"\n' >"$out/quicker"
  chmod +x "$out/quicker"
  PACED_MICROSECONDS=420 $kernelgate gate "${faulty[@]}" --shape 1x1:1x1 --variant paced \
    --allow-new-variants --against-suite "$out/quicker" --out "$out/pairing.json"
  local code=$?
  rm "$out/quicker"
  ((code <= 1)) || return "$code"
  grep -q '"timing":"slower"' "$out/pairing.json" && echo "A 5% slowdown was blocked."
}

pairing() {
  part blocks_a_slowdown
  local try
  for try in {1..20}; do
    echo "An unchanged build, $try of 20:"
    part "$kernelgate" gate "${own[@]}" --variant '^f16_cuda$' --op conv --shape mb1ic32ih28oc32kh3ph1 \
      --allow-new-variants --against-suite "${own[1]}"
  done
}

sanitize() {
  part all_fail "$out/sanitize-race.json" "${faulty[@]}" "${small[@]}" --variant hidden_race --sanitize
  # The tool does not work here, or there is no GPU.
  (($(<"$status_file") <= 1)) || return
  part grep -q '"message":"racecheck' "$out/sanitize-race.json"
  local options=("${own[@]}" --workload edges --sanitize)
  in_shards sanitize 4 "${options[@]}" --variant '^f16_cuda$'
  if $kernelgate list "${own[@]}" --op matmul | grep f16_cutlass/edges | grep -qv unavailable; then
    part "$kernelgate" run "${options[@]}" --variant '^f16_cutlass$' --out "$out/sanitize-cutlass.json"
  fi
}

script=$(readlink -f "$0")
if [[ ${1:-} == --step ]]; then
  out=$3 status_file=$4
  "$2"
  exit 0
fi

(($# > 0)) || { sed -n '3,14s/^# //p' "$script" >&2 && exit 2; }
readonly steps=(facts check peers compare faults pairing sanitize batch32 large)
folder=$1
shift
(($# > 0)) || set -- "${steps[@]}"
for step in "$@"; do
  [[ $step != *' '* && " ${steps[*]} " == *" $step "* ]] ||
    { echo "gpu.sh: no step is called '$step'" >&2 && exit 2; }
done
mkdir -p "$folder" && out=$(readlink -f "$folder") && cd "$(dirname "$script")/.." || exit 2

# Many machines have cuDNN, cuBLAS and NVRTC only as Python wheels.
wheels=$(python3 -c 'import glob, sys
print(":".join(f for p in sys.path if p for f in sorted(glob.glob(p + "/nvidia/*/lib"))))' 2>/dev/null)
toolkit=${CUDA_HOME:-/usr/local/cuda}
export PATH=$PATH:$toolkit/bin
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${wheels:+$wheels:}$toolkit/lib64

status_file=$(mktemp)
trap 'rm -f "$status_file"' EXIT
# `timeout` gives a step a process group of its own, which Ctrl-C does not reach.
trap 'kill $(jobs -p) 2>/dev/null; exit 130' INT TERM
status=0
for step in "$@"; do
  # Or a step that is stopped would leave an earlier run's files looking like its own.
  files=$out/${step/check/run}
  rm -f "$files".json "$files"-*.json
  echo 0 >"$status_file"
  start=$SECONDS
  timeout --kill-after 10 "${GPU_STEP_SECONDS:-300}" "$script" --step "$step" "$out" "$status_file" \
    > >(tee "$out/$step.txt") 2>&1 &
  if ! wait $!; then
    echo "gpu.sh: $step was stopped before its end" >&2
    record 3
  fi
  code=$(<"$status_file")
  echo "gpu.sh: $step exited with $code after $((SECONDS - start)) s" >&2
  ((code == 0 || status == 1)) || status=$code
done
exit "$status"
