"""Pods with anti-affinity and zone spread on the largest cluster, beside a real kube-scheduler.

Its servers need a few gigabytes.
"""

import json
import random
import statistics

from cluster import ZONE, node
from control_plane import ControlPlane, control_plane, missing_servers, scheduler_config
from measure import Bench
from sections.kubernetes import NODES, PODS, POLICIES, kept_apart
from servers import Json, pod_object, write_kubeconfig

NAMESPACES = 50
APPS = 500
PLACED = 1_000
ALGORITHM = "scheduler_scheduling_algorithm_duration_seconds"
BOUND = 'scheduler_schedule_attempts_total{profile="bench",result="scheduled"}'


def pod_of(app: int, name: str) -> Json:
    pod = pod_object(name, {"cpu": "500m", "memory": "1Gi"}, "bench")
    pod["metadata"] |= {"namespace": f"team-{app % NAMESPACES}", "labels": {"app": f"app{app}"}}
    return pod


def fill(plane: ControlPlane) -> None:
    plane.store("minions", [node(i) for i in range(NODES)])
    chance = random.Random(1)
    for team in range(NAMESPACES):
        plane.create("/api/v1/namespaces", [{"metadata": {"name": f"team-{team}"}}])
        pods = [pod_of(chance.randrange(team, APPS, NAMESPACES), f"p{i}")
                for i in range(PODS // NAMESPACES)]
        for pod in pods:
            pod["spec"]["nodeName"] = f"node-{chance.randrange(NODES)}"
        plane.store(f"pods/team-{team}", pods)


def new_replica(name: str) -> Json:
    """Of an application that has some 300 pods running."""
    pod = pod_of(0, name)
    pod["spec"] |= kept_apart("app0", ZONE)
    return pod


def our_ms(bench: Bench, plane: ControlPlane, policy: str) -> float:
    """The mean includes the first, which makes the index of the running pods."""
    kubeconfig = write_kubeconfig(bench.scratch / "admin", plane.port, plane.authority,
                                  plane.admin_token)
    manifest = bench.write("replica.json", json.dumps(new_replica("replica")))
    done = bench.run("--kubeconfig", kubeconfig, "-P", policy, "-t", "/dev/null", "-e",
                     stdin=f"match allocate {manifest}\n" * PLACED + "stat\n", times=1)
    if done.figures("Num. of Jobs Matched:") != [PLACED]:
        raise RuntimeError(f"some pods were not placed under {policy}")
    return 1000 * statistics.mean(done.figures("ELAPSE="))


def scheduler_ms(plane: ControlPlane) -> float:
    plane.create("/api/v1/namespaces/team-0/pods",
                 [new_replica(f"replica-{i}") for i in range(PLACED)], lanes=4)
    with plane.scheduler(scheduler_config("bench", None)) as scheduler:
        for goal in range(100, PLACED + 1, 100):
            scheduler.wait_for(f"{goal} pods", lambda: scheduler.metrics().get(BOUND, 0) >= goal,
                               pause=2)
        metrics = scheduler.metrics()
    return 1000 * metrics[f"{ALGORITHM}_sum"] / metrics[f"{ALGORITHM}_count"]


def run(bench: Bench) -> None:
    if missing := missing_servers():
        print(f"Skipped the rules beside kube-scheduler: {', '.join(missing)} not found. "
              "`make kube-servers` installs them.\n")
        return
    with control_plane(bench.scratch) as plane:
        fill(plane)
        ours = {policy: our_ms(bench, plane, policy) for policy in POLICIES}
        theirs = scheduler_ms(plane)
    bench.table(f"{PLACED:,} pods with anti-affinity by node and spread by zone, among {PODS:,} "
                f"on {NODES:,} nodes", ["placed by", "mean ms a pod", "times quicker"],
                [["kube-scheduler", theirs, ""],
                 *([f"resource-query -P {name}", ms, theirs / ms] for name, ms in ours.items())])
