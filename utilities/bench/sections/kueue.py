"""Admissions a second under Kueue's rules, as the number of ClusterQueues grows."""

import json
import random
import resource
from pathlib import Path

from measure import Bench

QUEUES_IN_A_COHORT = 20
WORKLOADS_IN_A_QUEUE = 25
QUOTA = 10
# Cpus, priority, and how common it is.
CLASSES = [(1, 50, 70), (5, 100, 20), (20, 200, 10)]
# Over so many seconds, the workloads ask for 1.1 times the quota.
SPAN = 4500


def as_list(bench: Bench, items: list[dict[str, object]]) -> Path:
    return bench.write_new("json", json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))


def kueue(kind: str, name: str, spec: dict[str, object]) -> dict[str, object]:
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name},
            "spec": spec}


def objects(bench: Bench, queues: int, is_fair: bool) -> Path:
    """Each queue has half its quota in each of two flavors, and may borrow, reclaim and preempt."""
    flavors = [{"name": name, "resources": [{"name": "cpu", "nominalQuota": QUOTA // 2}]}
               for name in ("reserved", "spot")]
    # Together with fair sharing, that would have workloads evict each other in circles.
    within = "Never" if is_fair else "LowerPriority"
    items = [kueue("ResourceFlavor", name, {"nodeLabels": {"pool": name}})
             for name in ("reserved", "spot")]
    items += [kueue("ClusterQueue", f"q{i}", {
        "cohortName": f"c{i // QUEUES_IN_A_COHORT}", "namespaceSelector": {},
        "preemption": {"withinClusterQueue": within, "reclaimWithinCohort": "Any"},
        "resourceGroups": [{"coveredResources": ["cpu"], "flavors": flavors}]})
        for i in range(queues)]
    if is_fair:
        items.append({"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration",
                      "fairSharing": {}})
    return as_list(bench, items)


def nodes(bench: Bench, queues: int) -> Path:
    return as_list(bench, [
        {"apiVersion": "v1", "kind": "Node",
         "metadata": {"name": f"n{i}", "labels": {"pool": ("reserved", "spot")[i % 2]}},
         "status": {"allocatable": {"cpu": "64", "pods": "110"}}}
        for i in range(queues * QUOTA // 50)])


def trace(bench: Bench, queues: int, workloads: int) -> Path:
    dice = random.Random(1)
    classes = dice.choices(CLASSES, [weight for _, _, weight in CLASSES], k=workloads)
    arrivals = sorted(dice.randrange(SPAN) for _ in classes)
    return bench.write_new("csv", "submit,run,cores,priority,queue\n" + "".join(
        f"{at},{dice.randrange(60, 1000)},{cpus},{priority},q{dice.randrange(queues)}\n"
        for at, (cpus, priority, _) in zip(arrivals, classes)))


def replay(bench: Bench, machine: Path, arguments: str) -> tuple[float, dict[str, int]]:
    """The least processor time of three runs, and the figures."""
    times = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = bench.run("-L", machine, "-e", f"replay {arguments} --json", times=1)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times), json.loads(done.stdout)["overall"]


def row(bench: Bench, queues: int, is_fair: bool, reserve: str) -> list[object]:
    workloads = queues * WORKLOADS_IN_A_QUEUE
    machine, scenario = nodes(bench, queues), objects(bench, queues, is_fair)
    options = f"--queues {scenario} --reserve {reserve}"
    set_up, _ = replay(bench, machine, f"{trace(bench, queues, 1)} {options}")
    whole, figures = replay(bench, machine, f"{trace(bench, queues, workloads)} {options}")
    if figures["completed"] != workloads:
        raise RuntimeError(f"only {figures['completed']} of {workloads} workloads completed")
    admissions = workloads + figures["preemptions"]
    seconds = whole - set_up
    return [queues, "fair" if is_fair else "classical", reserve, workloads, figures["preemptions"],
            set_up, seconds, admissions / seconds, seconds / admissions * 1e6]


def run(bench: Bench) -> None:
    rows = [row(bench, queues, is_fair, reserve)
            for is_fair, reserve in ((False, "resources"), (False, "count"), (True, "resources"))
            for queues in (200, 2000)]
    bench.table(f"Kueue, with {QUEUES_IN_A_COHORT} ClusterQueues in each cohort",
                ["queues", "preemption", "reserves", "workloads", "evictions", "set-up seconds",
                 "seconds", "admissions a second", "µs each"], rows)
