#!/usr/bin/env bash
# The main job: gates the built-in suites against the baselines, with any options of `kernelgate gate`.
# It runs from the root of a package, or for the build that KERNELGATE_BUILD names.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
root=${KERNELGATE_BUILD:-$here}
options=(--no-build --allow-new-variants)

[[ -e $here/kernelgate.toml && " $*" != *" --config"* ]] && options+=(--config "$here/kernelgate.toml")
# oneDNN's known failures were reviewed up to AVX-512, and not on AMX.
export ONEDNN_MAX_CPU_ISA=${ONEDNN_MAX_CPU_ISA:-AVX512_CORE_BF16}
# The baselines of variants that could not be built would otherwise count as gone.
if grep -q SIMD "$root/left-out.txt" && [[ " $*" != *" --variant"* ]]; then
  options+=(--variant 'eigen|onednn|cuda|cutlass|cublaslt|cudnn')
fi
if [[ " $*" != *" --html"* ]]; then
  options+=(--html "$root/report.html")
  rm -f "$root/report.html"
  trap '[[ ! -e $root/report.html ]] || echo "Report: $root/report.html" >&2' EXIT
fi
"$root/bin/kernelgate" gate "${options[@]}" "$@"
