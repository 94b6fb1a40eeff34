"""The service's memory as Ray clusters fill a machine, after KubeRay's own memory benchmark.

Each pod is shown by the watch, is placed by a call of the extender, and is then shown as bound.
"""

import json
from collections.abc import Callable

from measure import Bench
from plot import line_chart
from servers import Service, node_object, pod_object
from stand_in import StandIn, stand_in

PODS, NODES, STEP = 150, 16, 5
SCALES = [1, 1000]
MOST_BYTES_A_POD = 2000

# From a pod's number, and the number of pods after its step: its Ray cluster, and that one's size.
Layout = Callable[[int, int], tuple[int, int]]
LAYOUTS: dict[str, Layout] = {
    "head-only clusters": lambda pod, pods: (pod, 1),
    "one growing cluster": lambda pod, pods: (0, pods),
    "clusters of 1 + 4": lambda pod, pods: (pod // 5, 5),
}


def pod_template() -> str:
    """For the % operator, which is many times quicker than making JSON for each pod."""
    pod = pod_object("raycluster-%(gang)06d-worker-%(pod)06d", {"cpu": "1", "memory": "1G"},
                     "resource-query", "raycluster-%(gang)06d")
    pod["metadata"]["annotations"]["kueue.x-k8s.io/pod-group-total-count"] = "%(size)d"
    pod["metadata"] |= {"uid": "00000000-0000-4000-8000-%(pod)012d", "resourceVersion": "2"}
    return json.dumps(pod)


def run_pods(api: StandIn, service: Service, pods: list[str], bound_after: int) -> list[str]:
    """Returns them as bound."""
    api.tell("ADDED", pods)
    service.wait_for_pods("waiting", len(pods))
    bound: list[str] = []
    for pod in pods:
        # The nodes fill in order, so kube-scheduler would offer at least these.
        first = (bound_after - len(pods) + len(bound)) // NODES
        offer = f'{{"Pod":{pod},"NodeNames":["node-{first:05d}","node-{first + 1:05d}"]}}'
        node, = service.ask("POST", "/extender/filter", offer.encode())["NodeNames"]
        bound.append(pod.replace('"spec": {', f'"spec": {{"nodeName": "{node}", '))
    api.tell("MODIFIED", bound)
    service.wait_for_pods("bound", bound_after)
    return bound


def resident_by_pods(bench: Bench, layout: Layout, scale: int) -> list[tuple[int, int]]:
    template = pod_template()

    def step_to(pods: int, step: int) -> list[str]:
        return [template % dict(zip(("pod", "gang", "size"), (pod, *layout(pod, pods))))
                for pod in range(pods - step, pods)]

    nodes = [node_object(f"node-{i:05d}", {"cpu": "16", "memory": "16G"})
             for i in range(NODES * scale)]
    with stand_in(nodes, bench.scratch) as api, \
            Service(bench.program, ["--kubeconfig", api.kubeconfig, "--match-policy", "pack"],
                    bench.scratch) as service:
        service.wait_until_ready()
        # The first pods bring the program's own pages in, which are no cost of a pod.
        api.tell("DELETED", run_pods(api, service, step_to(STEP, STEP), STEP))
        service.wait_for_pods("bound", 0)
        points = [(0, service.resident_bytes())]
        for pods in range(STEP * scale, PODS * scale + 1, STEP * scale):
            run_pods(api, service, step_to(pods, STEP * scale), pods)
            points.append((pods, service.resident_bytes()))
    return points


def run(bench: Bench) -> None:
    rows = []
    for scale in SCALES:
        lines = {name: resident_by_pods(bench, layout, scale) for name, layout in LAYOUTS.items()}
        line_chart(bench.results / f"service-memory-{PODS * scale}.svg",
                   f"The service's memory on {NODES * scale:,} nodes", "pods", "resident MB",
                   {name: [(x, y / 1e6) for x, y in line] for name, line in lines.items()})
        for name, line in lines.items():
            (_, empty), (pods, full) = line[0], line[-1]
            each = (full - empty) // pods
            rows.append([name, NODES * scale, LAYOUTS[name](pods - 1, pods)[0] + 1, pods,
                         empty / 1e6, full / 1e6, each, "yes" if each < MOST_BYTES_A_POD else "NO"])
    bench.table("The service's resident memory under Ray clusters",
                ["layout", "nodes", "clusters", "pods", "MB without pods", "MB with all",
                 "bytes a pod", "under 2 KB"], rows)
