#!/bin/bash
# Usage: check-kubernetes.sh PROGRAM FOLDER
#
# Compares the program with what Kubernetes itself did, as recorded in FOLDER/data, and reads the
# public manifests in FOLDER/data/samples.
set -euo pipefail

if [[ $# -ne 2 ]]; then
  echo "usage: $0 PROGRAM FOLDER" >&2
  exit 2
fi
program=$1
cluster=$2/data/cluster
samples=$2/data/samples
quantities=$2/data/quantities.tsv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

checked=0
failed=0
# expect NAME WANTED GOT
expect() {
  checked=$((checked + 1))
  [[ $2 != "$3" ]] || return 0
  failed=$((failed + 1))
  printf 'FAIL %s\n  wanted: %s\n  got:    %s\n' "$@"
  head -n 4 "$scratch/err"
}

# Ends a group of checks, which must not be empty.
report() {
  [[ $checked -gt 0 ]] || expect "$1" "some cases" "none"
  echo "$1: $checked checked"
  checked=0
}

run() { "$program" "$@" 2>"$scratch/err" </dev/null || echo "status $?"; }

for format in json yaml; do
  while IFS=$'\t' read -r probe _ nodes; do
    got=$(run -L "$cluster/nodes.$format" --pods "$cluster/pods.$format" \
      --objects "$cluster/classes.yaml" -e "candidates '$cluster/$probe'" | LC_ALL=C sort | paste -sd,)
    expect "$probe on nodes.$format" "$nodes" "$got"
  done < <(tail -n +2 "$cluster/fits.tsv")
done
report fits.tsv

# What a pod is given on a large node, for each way to write a quantity. Cpus show the thousandths.
granted() {
  echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
         "status": {"allocatable": {"cpu": "2P", "memory": "2E", "pods": 1}}}' >"$scratch/node.json"
  for resource in cpu memory; do
    echo '{"apiVersion": "v1", "kind": "Pod",
           "spec": {"containers": [{"resources": {"requests": {"'$resource'": '"$1"'}}}]}}' >"$scratch/pod.json"
    run -L "$scratch/node.json" -e "match allocate '$scratch/pod.json'"
  done
}
while IFS=$'\t' read -r written stored _; do
  if [[ $stored == REJECTED ]]; then
    expect "$written" 2 "$(granted "$written" | grep -c '^status 1')"
    continue
  fi
  # The amounts that the stored form stands for, worked out apart from the program.
  wanted=$(python3 - "$stored" <<'END'
import math, re, sys
from fractions import Fraction
number, suffix = re.fullmatch(r"(.*[\d.])([a-zA-Z]*)", sys.argv[1]).groups()
scales = {"": 1, "m": Fraction(1, 1000)}
for i, prefix in enumerate("kMGTPE", 1):
    scales |= {prefix: 1000 ** i, prefix.upper() + "i": 1024 ** i}
value = Fraction(number) * scales[suffix]
for name, amount in ("core", math.ceil(value * 1000)), ("memory", math.ceil(value)):
    if amount:
        print(f"{name}[{amount}" if amount <= 2 * 10 ** 18 else "No matching")
END
  )
  expect "$written" "$wanted" "$(granted "$written" | grep -Eo '(core|memory)\[[0-9]+|No matching|^status.*')"
done < <(tail -n +2 "$quantities")
report quantities.tsv

# Each workload's verdict on the recorded cluster, and on one node of 1750m cpu and 4Gi. They follow
# from the least that it can start with, which is in the comment.
declare -A verdicts=(
  [kuberay-ray-cluster.autoscaler]="fits now,fits now"                    # 1500m, 2560Mi
  [kuberay-ray-cluster.complete]="fits now,fits now"                      # 2 x 500m, 3Gi in all
  # 8 cpu, 40G; minReplicas is 0
  [kuberay-ray-cluster.tpu-v6e-16-multihost]="fits now only in part, with 1 of its 5 pods,can never fit"
  [kuberay-ray-cluster.volcano-scheduler-queue]="fits now,can never fit"  # 3 x 1 cpu
  [kuberay-ray-job.kueue-toy-sample]="fits now,can never fit"             # 2 x 1 cpu
  [kueue-sample-job]="fits now,can never fit"                             # 3 x 1 cpu
  [volcano-deployment]="fits now,fits now"                                # 300m
  [volcano-job]="fits now,can never fit"                                  # 3 x 1 cpu
  [volcano-podgroup]="fits now,fits now"                                  # 1 cpu, 2G
)
echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
       "status": {"allocatable": {"cpu": "1750m", "memory": "4Gi", "pods": 110}}}' >"$scratch/small.json"
verdict() { run -L "$1" -e "explain '$2'" | sed -n 's/^[^ ].*\.yaml: //p; /^status/p'; }
for name in "${!verdicts[@]}"; do
  sample=$samples/$name.yaml
  expect "$sample" "${verdicts[$name]}" \
    "$(verdict "$cluster/nodes.json" "$sample"),$(verdict "$scratch/small.json" "$sample")"
done
for sample in "$samples"/*.yaml; do
  [[ -z ${verdicts[$(basename "$sample" .yaml)]:-} ]] || continue
  if grep -Eq '^kind: "?(Ray[A-Za-z]+|Job|Deployment|PodGroup)' "$sample"; then
    expect "$sample" "its verdicts in $0" "none"
  elif grep -q '^kind: ClusterQueue' "$sample" && ! grep -q '^kind: ResourceFlavor' "$sample"; then
    run -L "$cluster/nodes.json" --objects "$sample" -e "advance 1" >/dev/null
    expect "$sample" "was not given" "$(grep -o 'was not given' "$scratch/err" || true)"
  else
    got=$(run -L "$cluster/nodes.json" --objects "$sample" -e "advance 1" | grep -Eo ' 0 waiting|^status.*' || true)
    expect "$sample" " 0 waiting" "$got"
  fi
done
report samples

# starts MANIFEST COPIES [OPTION]...: when each of so many copies starts, if each runs for a minute.
starts() {
  local script=
  for _ in $(seq "$2"); do script+="submit '$1' --runtime 60; "; done
  run -L "$cluster/nodes.json" "${@:3}" -e "${script}advance --idle" |
    sed -n 's/^INFO: t=\([0-9]*\): job [0-9]* started.*/\1/p; /^status/p' | paste -sd' '
}
ray=$samples/kuberay-ray-cluster.volcano-scheduler-queue.yaml
expect "Volcano, with the queue in the manifest" "0 60" "$(starts "$ray" 2)"
expect "Volcano, with --objects" "0 60" "$(starts "$ray" 2 --objects "$ray")"
expect "Kueue" "0 0 0 60" \
  "$(starts "$samples/kueue-sample-job.yaml" 4 --objects "$samples/kueue-single-clusterqueue-setup.yaml")"
report queues

[[ $failed -eq 0 ]]
