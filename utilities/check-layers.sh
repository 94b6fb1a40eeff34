#!/bin/bash
# Fails if a folder of src/ includes from one that comes after it in docs/architecture.md, or is
# not listed there.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t layers < <(sed -nE 's,^\| `src/([a-z]+)/` \|.*,\1,p' docs/architecture.md)
status=0
for folder in src/*/; do
  layer=$(basename "$folder")
  if [[ " ${layers[*]} " != *" $layer "* ]]; then
    echo "$folder is not in docs/architecture.md" >&2
    status=1
    continue
  fi
  allowed=$(printf '%s\n' "${layers[@]}" | sed "/^$layer\$/q" | paste -sd '|')
  if grep -rnE '^#include "' "$folder" | grep -vE "#include \"($allowed)/" >&2; then
    echo "$folder may include only from: ${allowed//|/, }" >&2
    status=1
  fi
done
exit $status
