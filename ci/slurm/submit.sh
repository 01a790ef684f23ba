#!/usr/bin/env bash
# Runs the cases as a job array, merges the shards, and gates the result against the baseline. Waits,
# and exits as the gate does. The project and FOLDER must be on a file system that the nodes share.
# Slurm's own SBATCH_* variables choose the partition, the time limit and so on.
# usage: submit.sh SHARDS FOLDER [OPTIONS OF kernelgate run]
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
shards=$1
mkdir -p "$2"
# A fresh one, so that no shard of an earlier run can stand in for one that is lost.
folder=$(mktemp -d "$(readlink -f "$2")/run-XXXXXX")

# Once, and not on every node at the same time.
[[ " ${*:3}" =~ \ --(no-build|suite|config) ]] || kernelgate build --if-present

array=$(sbatch --parsable --array="1-$shards" --output="$folder/shard-%a.log" "$here/shard.sh" "$shards" "$folder" "${@:3}")
code=0
sbatch --wait --quiet --dependency="afterany:${array%%;*}" --output="$folder/gate.log" "$here/merge.sh" "$shards" "$folder" || code=$?
cat "$folder/gate.log"
echo "The merged run is $folder/run.json"
exit "$code"
