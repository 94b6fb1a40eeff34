"""A made-up Kubernetes cluster, with all that the API server and the kubelet add to objects."""

import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

Object = dict[str, object]

ZONE = "topology.kubernetes.io/zone"
RACK = "example.com/rack"
POOL = "example.com/pool"
GPU = "nvidia.com/gpu"
NODES_PER_RACK = 20
RACKS_PER_ZONE = 50
# Each ten racks have these pools: name, cpus, GiB, gpus.
POOLS = [("general", 64, 256, 0)] * 7 + [("memory", 64, 512, 0)] * 2 + [("gpu", 96, 1024, 8)]
WHEN = "2026-01-05T09:30:00Z"
DIGEST = "sha256:" + "0123456789abcdef" * 4


def node(index: int) -> Object:
    rack = index // NODES_PER_RACK
    pool, cpus, gib, gpus = POOLS[rack % len(POOLS)]
    name = f"node-{index}"
    labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name,
              "kubernetes.io/os": "linux", "node.kubernetes.io/instance-type": f"{pool}-{cpus}",
              POOL: pool, RACK: f"r{rack}", ZONE: f"z{rack // RACKS_PER_ZONE}"}
    # Machines of one type differ a little in what their kernels keep.
    room = {"cpu": f"{cpus * 1000 - 230}m", "ephemeral-storage": "470000000000",
            "hugepages-2Mi": "0", "memory": f"{(gib - 6 << 20) - index % 7 * 4}Ki", "pods": "110"}
    if gpus:
        room[GPU] = str(gpus)
    return {
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"creationTimestamp": WHEN, "labels": labels, "name": name},
        "spec": {"taints": [{"effect": "NoSchedule", "key": GPU}]} if gpus else {},
        "status": {
            "allocatable": room, "capacity": room,
            "conditions": [{"lastHeartbeatTime": WHEN, "status": "False", "type": kind + "Pressure"}
                           for kind in ("Memory", "Disk", "PID")],
            "images": [{"names": [f"example.com/app-{i}@{DIGEST}"], "sizeBytes": 80_000_000}
                       for i in range(20)]}}


def running_pod() -> Object:
    """With @BLANKS@ to fill in."""
    resources = {"limits": {"memory": "@MEMORY@"},
                 "requests": {"cpu": "@CPU@", "memory": "@MEMORY@"}}
    mount = {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": "api-access",
             "readOnly": True}
    token = {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}
    authority = {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "root-ca"}}
    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "creationTimestamp": WHEN, "labels": {"app": "@APP@", "pod-template-hash": "5d9c7b"},
            "name": "@APP@-@ID@", "namespace": "team-@APP@",
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "@APP@"}],
            "resourceVersion": "@ID@", "uid": "00000000-0000-4000-8000-@ID@"},
        "spec": {
            "containers": [{
                "env": [{"name": "LOG_LEVEL", "value": "info"}], "image": "example.com/@APP@:1",
                "imagePullPolicy": "IfNotPresent", "name": "main",
                "ports": [{"containerPort": 8080, "protocol": "TCP"}], "resources": resources,
                "terminationMessagePath": "/dev/termination-log",
                "terminationMessagePolicy": "File", "volumeMounts": [mount]}],
            "dnsPolicy": "ClusterFirst", "enableServiceLinks": True, "nodeName": "@NODE@",
            "preemptionPolicy": "PreemptLowerPriority", "priority": 0, "restartPolicy": "Always",
            "schedulerName": "default-scheduler", "securityContext": {},
            "serviceAccountName": "default", "terminationGracePeriodSeconds": 30,
            "tolerations": [{"effect": "NoExecute", "key": "node.kubernetes.io/" + key,
                             "operator": "Exists", "tolerationSeconds": 300}
                            for key in ("not-ready", "unreachable")],
            "volumes": [{"name": "api-access", "projected": {"sources": [token, authority]}}]},
        "status": {
            "conditions": [{"lastTransitionTime": WHEN, "status": "True", "type": kind}
                           for kind in ("Initialized", "Ready", "ContainersReady", "PodScheduled")],
            "containerStatuses": [{
                "allocatedResources": resources["requests"], "image": "example.com/@APP@:1",
                "imageID": "example.com/@APP@@" + DIGEST, "name": "main", "ready": True,
                "resources": resources, "restartCount": 0,
                "state": {"running": {"startedAt": WHEN}}}],
            "hostIP": "10.0.0.1", "phase": "Running", "podIP": "10.1.0.1", "qosClass": "Burstable",
            "startTime": WHEN}}


def as_item(item: Object, indented: bool) -> str:
    if not indented:
        return json.dumps(item, separators=(",", ":"))
    return ("\n" + json.dumps(item, indent=4)).replace("\n", "\n" + " " * 8)


def pod_items(pods: int, nodes: int, indented: bool) -> Iterator[str]:
    """The pods of 500 applications, strewn over the nodes."""
    chance = random.Random(1)
    template = as_item(running_pod(), indented).replace("%", "%%")
    template = re.sub("@([A-Z]+)@", r"%(\1)s", template)
    apps = [{"APP": f"app{i}", "CPU": chance.choice(["100m", "250m", "500m", "1", "1500m", "2"]),
             "MEMORY": chance.choice(["128Mi", "512Mi", "1Gi", "2Gi", "4Gi", "8Gi"])}
            for i in range(500)]
    for i in range(pods):
        place = {"ID": f"{i:012}", "NODE": f"node-{chance.randrange(nodes)}"}
        yield template % (chance.choice(apps) | place)


def write_list(path: Path, items: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.write('{"apiVersion": "v1", "items": [')
        for i, item in enumerate(items):
            file.write("," + item if i else item)
        file.write('], "kind": "List"}\n')
    return path
