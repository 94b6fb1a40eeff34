"""Our times beside those of a real kube-scheduler, in one run."""

import json
import time

from control_plane import (NODES, PODS, ControlPlane, control_plane, missing_servers,
                           scheduler_config, with_default_sampling)
from measure import Bench
from servers import Json, Service, node_object, pod_object

# Nodes, and the pods to place on them.
SIZES = [(29, 116), (5000, 400)]
NODE = {"cpu": "160", "memory": "512Gi", "nvidia.com/gpu": "4"}
POD = {"cpu": "2", "memory": "64Gi", "nvidia.com/gpu": "1"}
ALGORITHM = "scheduler_scheduling_algorithm_duration_seconds"
MATCH = 'resource_query_match_seconds_{}{{result="placed"}}'


def scheduler_ms(plane: ControlPlane, service: Service, config: str, pods: int) -> float:
    """Its own mean for a backlog of pods: the filters, any extender and the scores, not binding."""
    plane.create(PODS, [pod_object(f"p{i}", POD, "bench") for i in range(pods)], lanes=4)
    with plane.scheduler(config) as scheduler:
        name = 'resource_query_pods{state="bound"}'
        scheduler.wait_for("the pods to be bound", lambda: service.metrics().get(name) == pods)
        metrics = scheduler.metrics()
    plane.delete_pods()
    service.wait_for_pods("bound", 0)
    return 1000 * metrics[f"{ALGORITHM}_sum"] / metrics[f"{ALGORITHM}_count"]


def round_trip_ms(service: Service, target: str, bodies: list[Json]) -> tuple[float, list[Json]]:
    texts = [json.dumps(body, separators=(",", ":")).encode() for body in bodies]
    began = time.perf_counter()
    replies = [service.call("POST", target, text)[1] for text in texts]
    return 1000 * (time.perf_counter() - began) / len(texts), list(map(json.loads, replies))


def measure(plane: ControlPlane, service: Service, names: list[str], pods: int) -> list[float]:
    alone = scheduler_ms(plane, service, scheduler_config("bench", None), pods)
    shipped = scheduler_config("bench", service)
    offering_all = scheduler_ms(plane, service, shipped, pods)
    metrics = service.metrics()
    match = 1000 * metrics[MATCH.format("sum")] / metrics[MATCH.format("count")]
    offering_some = scheduler_ms(plane, service, with_default_sampling(shipped), pods)

    manifests = [pod_object(f"p{i}", POD, "bench") for i in range(pods)]
    by_api, jobs = round_trip_ms(service, "/v1/match", manifests)
    for job in jobs:
        service.ask("POST", f"/v1/cancel?id={job['id']}")
    for i, manifest in enumerate(manifests):
        manifest["metadata"]["uid"] = str(i)
    by_filter, verdicts = round_trip_ms(service, "/extender/filter",
                                        [{"Pod": pod, "NodeNames": names} for pod in manifests])
    if not all(verdict["NodeNames"] for verdict in verdicts):
        raise RuntimeError("a pod was refused")
    return [alone, offering_some, offering_all, match, by_api, by_filter]


def run(bench: Bench) -> None:
    if missing := missing_servers():
        print(f"Skipped the comparison with kube-scheduler: {', '.join(missing)} not found. "
              "`make kube-servers` installs them.\n")
        return
    columns = []
    names: list[str] = []
    with control_plane(bench.scratch) as plane:
        kubeconfig = plane.admit_service()
        for nodes, pods in SIZES:
            more = [f"node-{i}" for i in range(len(names), nodes)]
            plane.create(NODES, [node_object(name, NODE) for name in more], lanes=4)
            names += more
            arguments = ["--kubeconfig", str(kubeconfig), "--match-policy", "pack"]
            with Service(bench.program, arguments, bench.scratch) as service:
                service.wait_until_ready()
                columns.append(measure(plane, service, names, pods))
    rows = ["kube-scheduler alone, on its usual sample of the nodes",
            "kube-scheduler with our extender, on that sample",
            "kube-scheduler with our extender, on all nodes (as shipped)",
            "our match, within those last calls",
            "our /v1/match over HTTP, at the client",
            "our /extender/filter over HTTP with all nodes' names, at the client"]
    bench.table("Beside kube-scheduler's scheduling_algorithm_duration. An extender adds to "
                "kube-scheduler's time, since the built-in filters still run",
                ["mean ms a pod", *(f"{nodes:,} nodes" for nodes, _ in SIZES)],
                list(zip(rows, *columns)))
