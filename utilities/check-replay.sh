#!/bin/bash
# Usage: check-replay.sh PROGRAM FOLDER [--all]
#
# Replays FOLDER/traces/TRACE.swf.gz under POLICY for each FOLDER/expected/TRACE.POLICY.csv.gz, and
# compares every start time. The whole of RICC is slow, and is left out without --all. Then it plans
# a machine for KTH-SP2.
set -euo pipefail

if [[ $# -lt 2 || $# -gt 3 || ${3:---all} != --all ]]; then
  echo "usage: $0 PROGRAM FOLDER [--all]" >&2
  exit 2
fi
program=$1
folder=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Batsim's columns to job_id,start.
starts() {
  awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; print "job_id,start"; next }
           { printf "%s,%.0f\n", $column["job_id"], $column["starting_time"] }' "$1"
}

checked=0
failed=0
for expected in "$folder"/expected/*.csv.gz; do
  [[ -f $expected ]] || continue
  name=$(basename "$expected" .csv.gz)
  trace=${name%.*}
  [[ $trace != RICC || $# -eq 3 ]] || continue
  checked=$((checked + 1))
  command="replay '$folder/traces/$trace.swf.gz' --policy ${name##*.} --jobs-csv '$scratch/jobs.csv'"
  if "$program" -e "$command" >"$scratch/log" 2>&1 &&
    diff <(gzip -dc "$expected") <(starts "$scratch/jobs.csv") >"$scratch/log"; then
    echo "ok   $name"
  else
    echo "FAIL $name"
    head -n 6 "$scratch/log"
    failed=$((failed + 1))
  fi
done

# The answer of a plan must meet its target when it is replayed.
kth="'$folder/traces/KTH-SP2.swf.gz' --policy easy"
cores=$("$program" -e "plan $kth --target p95_wait<1h" 2>/dev/null | awk '/^Answer:/ { print $2 }')
wait=$("$program" -e "replay $kth --cores $cores" 2>/dev/null | awk '/^p95 wait/ { print int($4) }')
if [[ $cores -le 161 && ${wait:-3600} -lt 3600 ]]; then
  echo "ok   plan for KTH-SP2"
else
  echo "FAIL plan for KTH-SP2: a p95 wait of $wait s on $cores cores"
  failed=$((failed + 1))
fi

if [[ $checked -eq 0 ]]; then
  echo "$folder/expected has no files of start times" >&2
  exit 1
fi
[[ $failed -eq 0 ]]
