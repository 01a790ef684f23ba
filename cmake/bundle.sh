#!/usr/bin/env bash
# Makes an archive of the command, the CUDA suites and ci/gpu.sh, for a GPU machine that has its own
# cuDNN and cuBLAS.
# usage: bundle.sh CMAKE BUILD ARCHIVE
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
all=$scratch/all bundle=$scratch/kernelgate

"$1" --install "$2" --prefix "$all" --strip >/dev/null
"$1" --install "$2" --prefix "$all" --strip --component faults >/dev/null
mkdir -p "$bundle"/{bin,ci,lib/kernelgate/bundled}
for program in kernelgate kernelgate-cuda kernelgate-cuda-peers cuda-faults; do
  cp "$all/bin/$program" "$bundle/bin/"
  # By name, since conda's compiler also puts its own folder on the search path.
  for library in $(ldd "$all/bin/$program" | awk '{print $1}'); do
    for folder in lib/kernelgate lib/kernelgate/bundled; do
      [[ ! -e $all/$folder/$library ]] || cp "$all/$folder/$library" "$bundle/$folder/"
    done
  done
done
# conda's C++ runtime comes with 20 MB of debugging symbols.
find "$bundle/lib" -name 'libstdc++*' -exec strip --strip-debug {} +
cp -r "$all/share/kernelgate/notices" "$bundle/"
cp "$source/ci/gpu.sh" "$bundle/ci/"
echo 'required_targets = ["cuda"]' >"$bundle/kernelgate.toml"
tar -C "$scratch" -czf "$3" kernelgate
