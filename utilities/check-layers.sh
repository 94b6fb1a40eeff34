#!/bin/bash
# Fails if a folder of src/ includes from one that comes after it in docs/architecture.md, or from
# one that shares its row, or is not listed there.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
earlier=()
all=$(basename -a src/*/ | paste -sd '|')
while read -ra row; do
  for layer in "${row[@]}"; do
    allowed=$(printf '%s\n' "${earlier[@]}" "$layer" | paste -sd '|')
    if grep -rnE "^\s*#\s*include\s*(\"|<(\.\./|src/|($all)/))" "src/$layer" |
      grep -vE "include\s*[\"<]($allowed)/[^.]*\.h(pp)?[\">]" >&2; then
      echo "src/$layer/ may include only from: ${allowed//|/, }" >&2
      status=1
    fi
  done
  earlier+=("${row[@]}")
done < <(sed -nE 's,^\| (`src/[^|]*)\|.*,\1,p' docs/architecture.md | sed 's,src/,,g; s,[`/\,],,g')

for layer in ${all//|/ }; do
  [[ " ${earlier[*]} " == *" $layer "* ]] && continue
  echo "src/$layer/ is not in docs/architecture.md" >&2
  status=1
done
exit $status
