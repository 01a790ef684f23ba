#!/usr/bin/env bash
# Fuzzes each reader, from the project's own samples. Findings are left in FOLDER/READER/.
# usage: fuzz.sh FUZZER FOLDER SECONDS [READER...]
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/..
fuzzer=$1 folder=$2 seconds=$3
shift 3
(($# > 0)) || set -- descriptor shapes config run npy model network

seed() {
  case $1 in
    descriptor) cat "$source"/workloads/*/*.txt | split -l 1 --filter="tr -d '\n' >\$FILE" - "$2/" ;;
    shapes) printf -- '--reset --mb=2 --alg=avg_p --dt=f32 # note\nic3ih8\\\nkh3 --batch=other\n' >"$2/options" ;;
    config) sed -n '/^suites/,/^reason/p' "$source/docs/commands.md" >"$2/manual" ;;
    run)
      cp "$source"/results/samples/*/*.json "$2"
      echo '{"context":{},"benchmarks":[{"name":"a","run_type":"iteration","real_time":1,"cpu_time":1,"time_unit":"ns"}]}' >"$2/other"
      ;;
    npy) printf '\x93NUMPY\1\0\x36\0%s\nabcdefgh' "{'descr':'<i2','fortran_order':True,'shape':(2, 2,) }" >"$2/small" ;;
    model)
      find "$source"/.env/lib/python3.*/site-packages/onnx/backend/test/data/node -name model.onnx -size -2k |
        while read -r model; do cp "$model" "$2/$(basename "$(dirname "$model")")"; done
      ;;
    network)
      sed -z 's/R"(/\x00/g; s/)"/\x00/g' "$source"/models/*_test.cc | grep -z '=> (' |
        sed -z 's/^/<ir_version: 10, opset_import: ["" : 21]>/' | split -t '\0' -l 1 --filter="tr -d '\0' >\$FILE" - "$2/"
      ;;
  esac
}

for reader in "$@"; do
  mkdir -p "$folder/$reader/corpus"
  rm -f "$folder/$reader"/crash-*
  seed "$reader" "$folder/$reader/corpus"
  # A model may ask for gigabytes within our limits, so only crashes count.
  KERNELGATE_FUZZ=$reader "$fuzzer" -fork="$(nproc)" -ignore_crashes=1 -timeout=2 -malloc_limit_mb=64 -max_len=8192 \
    -max_total_time="$seconds" -artifact_prefix="$folder/$reader/" "$folder/$reader/corpus" 2>&1 |
    sed -n "s/^#/$reader: #/p" | tail -n 1 || true
done
! find "$folder" -name 'crash-*' | grep .
