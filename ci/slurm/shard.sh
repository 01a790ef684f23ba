#!/usr/bin/env bash
#SBATCH --job-name=kernelgate-shard
#SBATCH --exclusive
# One task of the array. It has its node to itself, since it takes times.
# usage: shard.sh SHARDS FOLDER [OPTIONS OF kernelgate run]
exec kernelgate run --no-build --shard "$SLURM_ARRAY_TASK_ID/$1" --out "$2/shard-$SLURM_ARRAY_TASK_ID.json" "${@:3}"
