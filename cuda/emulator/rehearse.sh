#!/usr/bin/env bash
# Runs the steps of ci/gpu.sh on stand-ins, and estimates from their counts what each takes on a GPU.
# usage: rehearse.sh BUILD [STEP...]
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/../..
build=$(readlink -f "$1")
shift
(($# > 0)) || set -- facts check peers compare faults pairing sanitize batch32 large
bundle=$(mktemp -d)
trap 'rm -rf "$bundle"' EXIT

mkdir "$bundle/bin" "$bundle/ci"
cp "$source/ci/gpu.sh" "$bundle/ci/"
echo 'required_targets = ["cuda"]' >"$bundle/kernelgate.toml"
ln -s "$build/bin/kernelgate" "$bundle/bin/"
ln -s "$build/tests/stand_in_suite" "$bundle/bin/kernelgate-cuda"
ln -s "$build/tests/stand_in_suite" "$bundle/bin/kernelgate-cuda-peers"
ln -s "$build/tests/emulated_faults" "$bundle/bin/cuda-faults"
ln -s "$source/cuda/emulator/compute-sanitizer.sh" "$bundle/bin/compute-sanitizer"
export PATH=$bundle/bin:$PATH KERNELGATE_EMULATOR_TALLY=$bundle/tally GPU_STEP_SECONDS=3600
export TIMEFORMAT='%R %U %S'

# The counts are those of tally.h, in its order. Their prices are assumed, and on the high side.
estimate() {
  od -An -v -td8 -w64 "$bundle/tally" | paste - "$bundle/time" | awk -v step="$1" -v code="$2" '{
    contexts = $1; waits = $2; queued = $3; graphs = $4; allocations = $5; references = $6
    processor = $10 + $11; emulation = $8 / 1e9
    host = $9 * (processor - emulation) / processor
    calls = waits * 40e-6 + queued * 4e-6 + graphs * 2e-3 + allocations * 200e-6
    printf "%-9s %4d %9d %9d %9d %7d %10d %7.0f s %7.0f s\n", step, code, contexts, waits, queued,
      graphs, references, host, host + contexts * 1 + calls + $7 / 1e9
  }'
}

echo 'step      exit processes     waits    queued  graphs references      host  estimate'
status=0
for step in "$@"; do
  head -c 64 /dev/zero >"$bundle/tally"
  code=0
  { time "$bundle/ci/gpu.sh" "$bundle/out" "$step" &>"$bundle/log"; } 2>"$bundle/time" || code=$?
  estimate "$step" "$code"
  ((code == 0)) || { tail -n 30 "$bundle/log" >&2 && status=$code; }
  if [[ $step == check ]]; then
    "$bundle/bin/kernelgate" accept "$bundle/out/run.json" --baseline "$bundle/baseline" >/dev/null
  fi
done
exit "$status"
