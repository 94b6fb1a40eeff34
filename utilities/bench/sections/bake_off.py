"""`--schedule` and kube-scheduler bind the same pods on the same API server, in one run."""

import json
import signal
import statistics
import time

from control_plane import (LEASE, PODS, ControlPlane, control_plane, missing_servers,
                           scheduler_config)
from measure import Bench
from servers import Process, Service, node_object, pod_object

NODES, BACKLOG = 5000, 3000
NODE = {"cpu": "160", "memory": "512Gi", "nvidia.com/gpu": "4"}
POD = {"cpu": "2", "memory": "64Gi", "nvidia.com/gpu": "1"}
NAME = "resource-query"
ROWS = ["the scheduler's processor time, ms a pod", "pods bound a second",
        "the scheduler's peak memory, MB", "the API server's and etcd's processor time, ms a pod",
        "events recorded"]


def make_backlog(plane: ControlPlane, scheduler: Process) -> None:
    """The scheduler is left stopped, so that making the pods is no part of the race."""
    scheduler.process.send_signal(signal.SIGSTOP)
    plane.create(PODS, [pod_object(f"pod-{i}", POD, NAME) for i in range(BACKLOG)], lanes=4)


def bind_backlog(plane: ControlPlane, scheduler: Process) -> None:
    scheduler.process.send_signal(signal.SIGCONT)
    unbound = f"{PODS}?limit=1&fieldSelector=spec.nodeName%3D"
    scheduler.wait_for("the pods to be bound",
                       lambda: not json.loads(plane.call("GET", unbound))["items"], pause=0.25)


def count_events(plane: ControlPlane) -> int:
    return len(plane.etcdctl("get", "--prefix", "--keys-only", "/registry/events/").split())


def measure_backlog(plane: ControlPlane, scheduler: Process) -> list[float]:
    """From when it has read the nodes and bound one pod, until its events have stopped coming."""
    def processor_ms() -> tuple[float, float]:
        servers = plane.api_server.processor_seconds() + plane.etcd.processor_seconds()
        return 1000 * scheduler.processor_seconds(), 1000 * servers

    def has_no_more_events() -> bool:
        counts.append(count_events(plane))
        return counts[-1] == counts[-2]

    plane.create(PODS, [pod_object("first", POD, NAME)])
    scheduler.wait_for("its event", lambda: count_events(plane))
    make_backlog(plane, scheduler)
    before, began = processor_ms(), time.monotonic()
    bind_backlog(plane, scheduler)
    seconds = time.monotonic() - began
    counts = [0]
    scheduler.wait_for("the events", has_no_more_events, pause=2)
    own, servers = ((now - then) / BACKLOG for now, then in zip(processor_ms(), before))
    return [own, BACKLOG / seconds, scheduler.peak_bytes() / 1e6, servers, counts[-1] - 1]


def run(bench: Bench) -> None:
    if missing := missing_servers():
        print(f"Skipped the bake-off: {', '.join(missing)} not found. "
              "`make kube-servers` installs them.\n")
        return
    runs: dict[bool, list[list[float]]] = {False: [], True: []}
    with control_plane(bench.scratch) as plane:
        plane.store("minions", [{"apiVersion": "v1", "kind": "Node"} | node_object(f"n{i}", NODE)
                                for i in range(NODES)])
        # kube-scheduler's own scores spread pods too.
        arguments = ["--kubeconfig", str(plane.admit_scheduler()), "--schedule", NAME,
                     "--match-policy", "spread", "--lease-duration", "600"]
        # In this order a drift in the machine's speed favours neither.
        for is_ours in (True, False, False, True):
            with (Service(bench.program, arguments, bench.scratch) if is_ours
                  else plane.scheduler(scheduler_config(NAME, None))) as scheduler:
                runs[is_ours].append(measure_backlog(plane, scheduler))
            plane.call("PATCH", LEASE, json.dumps({"spec": {"holderIdentity": ""}}))
            for kind in ("pods", "events"):
                plane.etcdctl("del", "--prefix", f"/registry/{kind}/")
            plane.api_server.wait_for("the pods to go", lambda: not plane.pods(), pause=0.5)
    theirs, ours = ([statistics.fmean(row) for row in zip(*runs[key])] for key in (False, True))
    bench.table(f"{BACKLOG:,} pods on {NODES:,} nodes, the mean of two runs each",
                ["", "kube-scheduler", "--schedule", "ratio"],
                [(row, a, b, b / a) for row, a, b in zip(ROWS, theirs, ours)])
