#!/usr/bin/env bash
# Holds each folder's #include lines to the table in docs/architecture.md. Tests may include anything.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

# shellcheck disable=SC2016  # The backticks are Markdown's.
rules=$(sed -n '/^## Folders/,/^## Processes/s/^| `\([a-z/]*\)` |.*|\(.*\)|$/\1 \2/p' docs/architecture.md | tr -d '`,')
git grep --untracked -nE '^#include "[a-z]+/' -- '*.cc' '*.h' '*.cu' ':!*_test.cc' ':!cli/tests/' ':!examples/' |
  awk -v rules="$rules" '
    function folder_of(path,    folder, best) {
      for (folder in listed) if (index(path, folder) == 1 && length(folder) > length(best)) best = folder
      return best
    }
    BEGIN {
      for (i = split(rules, lines, "\n"); i > 0; --i) {
        for (j = split(lines[i], words, " "); j > 0; --j) allowed[words[1], words[j]]
        listed[words[1]]
      }
    }
    {
      split($0, parts, "\"")
      if ((folder_of($0), folder_of(parts[2])) in allowed) next
      print $0 ": docs/architecture.md does not allow this"
      failed = 1
    }
    END { exit failed }'
