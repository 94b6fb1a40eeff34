#!/bin/bash
# Prints the arguments for make that run the tests of every thread that src/ starts. Fails if src/
# starts one that the table lacks, or if the table names a test that does not exist.
set -euo pipefail
cd "$(dirname "$0")/.."

# A file, how many of its lines start threads, and the tests that drive those. The threads of the
# C API are its callers'.
table='
capi.cpp         0  CApi.EnginesOnTwoThreadsAreIndependent
fill.cpp         1  Instances.AreFilledOnThreads
follower.cpp     1  Following.*
http_server.cpp  4  Served.*
json_list.cpp    1  BoundPods.*LongList*
replica.cpp      1  Following.*
serve.cpp        1  Program.ServesUntilSigterm
threads.cpp      1  Compare.* PlanOnThreads.*
writer.cpp       1  Following.*'

starts='\b(async|pthread_create|thrd_create) *\(|\bj?thread\b(?!::|>$)|thread_?pool|execution::par|pragma omp'
found=$(find src -name '*.[ch]pp' | while read -r file; do
  count=$(sed -E 's/"([^"\\]|\\.)*"//g; s://.*::' "$file" | grep -Pic "$starts") || continue
  echo "${file##*/} $count"
done | sort)
if ! diff <(awk '$2 > 0 {print $1, $2}' <<<"$table" | sort) - <<<"$found" >&2; then
  echo "$0: the table (<) is not what src/ has (>). Each thread needs a test that drives it." >&2
  exit 1
fi

tests=$(grep -HE '^TEST(_F)?\(' t/*/*_test.cpp | sed -E 's|^t/([^/]*)/[^(]*\((\w+), (\w+).*|\1 \2.\3|')
filter=
targets=
while read -r file _ patterns; do
  [[ -n $file ]] || continue
  set -f
  for pattern in $patterns; do
    suites=$(grep -E " ${pattern//\*/.*}\$" <<<"$tests" | sed 's/^/check-/; s/ .*//') ||
      { echo "$0: there is no test $pattern, for $file" >&2; exit 1; }
    filter+=${filter:+:}$pattern
    targets+=$suites$'\n'
  done
done <<<"$table"
echo "GTEST_FILTER=$filter" $(sort -u <<<"$targets")
