"""Loading the largest cluster that Kubernetes supports, and placing pods and gangs on it."""

import json
import statistics
from pathlib import Path

from cluster import GPU, POOL, RACK, ZONE, Object, as_item, node, pod_items, write_list
from measure import Bench

NODES = 5_000
PODS = 150_000
POLICIES = ["first", "pack", "spread"]
PLACED = 4_000
GANGS = 3
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"

# The manifests of each case, in the order in which they are placed.
Cases = dict[str, list[Object]]


def pod_spec(cpu: str, memory: str, gpus: int = 0, **rules: object) -> Object:
    limits = {"cpu": cpu, "memory": memory} | ({GPU: str(gpus)} if gpus else {})
    if gpus:
        rules["tolerations"] = [{"key": GPU, "operator": "Exists"}]
    return {"containers": [{"name": "main", "resources": {"limits": limits}}], **rules}


def pod(spec: Object, name: str = "probe", **metadata: object) -> Object:
    metadata["name"] = name
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def kept_apart(app: str, domain: str) -> Object:
    """The rules for one pod of the application to a node, and as many in each domain."""
    selector: Object = {"labelSelector": {"matchLabels": {"app": app}}}
    term: Object = {"topologyKey": "kubernetes.io/hostname", **selector}
    spread = {"maxSkew": 1, "topologyKey": domain, "whenUnsatisfiable": "DoNotSchedule", **selector}
    return {"affinity": {"podAntiAffinity": {REQUIRED: [term]}},
            "topologySpreadConstraints": [spread]}


def ray_cluster(groups: list[tuple[int, Object]], within: str = "") -> Object:
    annotations = {"kueue.x-k8s.io/podset-required-topology": within} if within else {}
    workers = [{"groupName": f"group{i}", "replicas": count, "minReplicas": count,
                "template": {"spec": spec}} for i, (count, spec) in enumerate(groups)]
    return {"apiVersion": "ray.io/v1", "kind": "RayCluster",
            "metadata": {"name": "gang", "annotations": annotations},
            "spec": {"headGroupSpec": {"template": {"spec": pod_spec("4", "16Gi")}},
                     "workerGroupSpecs": workers}}


def pod_cases() -> Cases:
    term = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["z1", "z3"]},
                                 {"key": RACK, "operator": "NotIn", "values": ["r57"]}]}
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}
    plain = pod_spec("500m", "1Gi")
    choosy = pod_spec("500m", "2Gi", nodeSelector={POOL: "memory"}, affinity=affinity)
    replica = pod(plain | kept_apart("app0", ZONE), namespace="team-app0", labels={"app": "app0"})
    sizes = [pod(pod_spec(f"{100 * i}m", f"{256 * i}Mi")) for i in range(1, 11)]
    return {
        "a pod": [pod(plain)] * PLACED,
        "a pod with a selector and an affinity": [pod(choosy)] * PLACED,
        "a pod with a gpu and a toleration": [pod(pod_spec("2", "64Gi", 1))] * (PLACED // 2),
        "pods of 10 sizes in turn": sizes * (PLACED // 10),
        "pods that each have a file": [pod(plain, f"probe-{i}") for i in range(PLACED)],
        "a pod with anti-affinity and zone spread": [replica] * (PLACED // 4),
    }


def gang_cases() -> Cases:
    worker = pod_spec("2", "8Gi")
    mixed = [(800, worker), (150, pod_spec("4", "64Gi", nodeSelector={POOL: "memory"})),
             (50, pod_spec("8", "64Gi", 1))]
    return {
        "a head and 16 workers": [ray_cluster([(16, worker)])] * 100,
        "a head and 16 workers in one rack": [ray_cluster([(16, worker)], RACK)] * 100,
        "a head and 1,000 workers": [ray_cluster([(1000, worker)])] * GANGS,
        "a head and 1,000 workers of 3 shapes": [ray_cluster(mixed)] * GANGS,
        "the same in one zone": [ray_cluster(mixed, ZONE)] * GANGS,
    }


def write_script(bench: Bench, cases: Cases) -> str:
    """A manifest that is listed again is the same file again; an equal one has its own."""
    paths: dict[int, Path] = {}
    manifests = [manifest for case in cases.values() for manifest in case]
    for manifest in manifests:
        if id(manifest) not in paths:
            paths[id(manifest)] = bench.write_new("json", json.dumps(manifest))
    return "".join(f"match allocate {paths[id(manifest)]}\n" for manifest in manifests)


def report_placing(bench: Bench, title: str, cluster: list[str | Path], cases: Cases) -> None:
    """The means include the first match of each shape, which looks at every node."""
    script = write_script(bench, cases)
    rows: list[list[object]] = [[name, len(case)] for name, case in cases.items()]
    for policy in POLICIES:
        done = bench.run(*cluster, "-P", policy, "-t", "/dev/null", "-e",
                         stdin=script + "stat\n", times=1)
        if done.figures("Num. of Jobs Matched:") != [script.count("\n")]:
            raise RuntimeError(f"some manifests were not placed under {policy}")
        seconds = iter(done.figures("ELAPSE="))
        for row, case in zip(rows, cases.values()):
            row.append(1e6 * statistics.mean(next(seconds) for _ in case))
    bench.table(f"Kubernetes: mean microseconds to place {title}",
                ["manifest", "placed", *POLICIES], rows)


def report_draining(bench: Bench, cluster: list[str | Path]) -> None:
    rows = []
    for policy in POLICIES:
        loading = bench.run(*cluster, "-P", policy).seconds
        for level in ("node", "zone"):
            whole = bench.run(*cluster, "-P", policy, "-t", "/dev/null",
                              stdin=f"drain --each {level}\nstat\n", times=1).seconds
            rows.append([level, policy, whole - loading, (whole - loading) / loading])
    bench.table("Kubernetes: `drain --each` on that cluster",
                ["each", "policy", "seconds", "times the loading"], rows)


def run(bench: Bench) -> None:
    rows = []
    cluster: list[str | Path] = []
    for layout, indented in [("indented, as by kubectl", True), ("compact", False)]:
        nodes = write_list(bench.scratch / "nodes.json",
                           (as_item(node(i), indented) for i in range(NODES)))
        pods = write_list(bench.scratch / "pods.json", pod_items(PODS, NODES, indented))
        cluster = ["-L", nodes, "--pods", pods]
        load = bench.run(*cluster)
        megabytes = (nodes.stat().st_size + pods.stat().st_size) / 1e6
        rows.append([layout, megabytes, load.seconds, load.peak_mb])
    bench.table(f"Kubernetes: loading {NODES:,} nodes and {PODS:,} pods",
                ["JSON", "MB", "seconds, whole process", "peak MB"], rows)

    report_placing(bench, "a pod on that cluster", cluster, pod_cases())
    report_placing(bench, "a gang, with levels for zones and racks",
                   [*cluster, "--topology", "zone,rack"], gang_cases())
    report_draining(bench, cluster)
