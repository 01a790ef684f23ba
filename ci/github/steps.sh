#!/usr/bin/env bash
# The steps of action.yml.
set -euo pipefail
source=$(readlink -f "$(dirname "$0")/../..")
prefix=$RUNNER_TEMP/kernelgate

case $1 in
  identify)
    # An action that GitHub fetches has no .git, so its files name it.
    digest=$(cd "$source" && find . \( -name .git -o -name .env -o -name build \) -prune -o -type f -print0 |
      sort -z | xargs -0 sha256sum | sha256sum)
    echo "key=kernelgate-${ImageOS:-linux}-$(uname -m)-${digest:0:16}" >>"$GITHUB_OUTPUT"
    ;;
  install)
    [[ -x $prefix/bin/kernelgate ]] || "$source/dev" install "$prefix"
    echo "$prefix/bin" >>"$GITHUB_PATH"
    ;;
  run)
    read -r -d '' -a words <<<"$KERNELGATE_COMMAND" || true
    [[ $KERNELGATE_BUILDS != true ]] || kernelgate build
    [[ ! ${words[0]} =~ ^(run|gate|compare|explain)$ ]] || words+=(--no-build)
    if [[ ${words[0]} =~ ^(run|gate|diff|merge|compare)$ && " ${words[*]}" != *" --markdown"* ]]; then
      summary=$(mktemp)
      words+=(--markdown "$summary")
      trap 'cat "$summary" >>"$GITHUB_STEP_SUMMARY"' EXIT
    fi
    kernelgate "${words[@]}"
    ;;
esac
