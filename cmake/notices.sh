#!/usr/bin/env bash
# Writes FOLDER/PACKAGE.txt, with the licence and notices of the conda or Debian package that holds each file.
# usage: notices.sh FOLDER FILE...
set -euo pipefail
folder=$1
mkdir -p "$folder"

field() { sed -n "s/^ *\"$1\": \"\(.*\)\",\?\$/\1/p" "$2" | head -n 1; }

# from_conda PREFIX FILE. A package keeps its texts in conda's cache, or among its own files.
from_conda() {
  local record cached
  record=$(grep -lF "\"${2#"$1"/}\"" "$1"/conda-meta/*.json | head -n 1)
  cached=$(field extracted_package_dir "$record")/info/licenses
  {
    echo "$(field name "$record") $(field version "$record"), from conda-forge, under $(field license "$record")"
    [[ ! -d $cached ]] || find "$cached" -type f -exec cat {} +
    sed -n 's|^ *"\(share/licenses/.*\)",\?$|\1|p' "$record" | while read -r text; do cat "$1/$text"; done
  } >"$folder/$(field name "$record").txt"
}

for file in "${@:2}"; do
  file=$(readlink -f "$file")
  prefix=$file
  while [[ -n $prefix && ! -d $prefix/conda-meta ]]; do prefix=${prefix%/*}; done
  if [[ -n $prefix ]]; then
    from_conda "$prefix" "$file"
  elif package=$(dpkg-query --search "$file" "${file#/usr}" 2>/dev/null | cut -d : -f 1 | head -n 1); [[ -n $package ]]; then
    cp "/usr/share/doc/$package/copyright" "$folder/$package.txt"
  else
    echo "notices.sh: $file is in no package, so add its notice to $folder yourself" >&2
  fi
done
