#!/usr/bin/env bash
#SBATCH --job-name=kernelgate-merge
# usage: merge.sh SHARDS FOLDER
set -uo pipefail
files=()
for ((shard = 1; shard <= $1; ++shard)); do files+=("$2/shard-$shard.json"); done
kernelgate merge "${files[@]}" --out "$2/run.json" >/dev/null
# A missing shard or a failed kernel is in the merged run, for the gate to report.
(($? != 2)) || exit 2
exec kernelgate diff "${KERNELGATE_BASELINE:-results/baselines}" "$2/run.json" --markdown "$2/summary.md" --html "$2/report.html"
