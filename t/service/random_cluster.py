"""Seeded clusters and pods that mix all of kube-scheduler's hard rules."""

import json
import random

from control_plane import NODES
from servers import node_object, pod_object

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
RACK = "example.com/rack"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
STORAGE = "/apis/storage.k8s.io/v1"
DEVICES = "/apis/resource.k8s.io/v1"
GPU = "gpu.example.com"
LABELS = {"app": ["web", "db", "cache", "batch"], "tier": ["front", "back"], "rev": ["1", "2"]}
NODE_LABELS = {ZONE: "abc", RACK: ["r1", "r2", "r3", "r4"], "pool": ["big", "small"]}
SELECTORS = [
    f'device.attributes["{GPU}"].model == "a100"',
    f'device.attributes["{GPU}"].model != "a100" || device.attributes["{GPU}"].numa > 0',
    f'device.capacity["{GPU}"].memory.compareTo(quantity("40Gi")) >= 0',
    f'device.capacity["{GPU}"].memory.isLessThan(quantity("80Gi")) && '
    f'!(device.attributes["{GPU}"].numa in [1, 2])',
    f'has(device.attributes["{GPU}"].fast) && device.attributes["{GPU}"].fast',
    f'device.attributes["{GPU}"].firmware.isGreaterThan(semver("1.9.0"))']


def among(key, values):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": values}]}


class RandomCluster:
    """Its objects have the seed in their names, since only controllers could delete some."""

    def __init__(self, plane, seed):
        self.plane, self.chance, self.id = plane, random.Random(seed), f"s{seed}"
        self.spaces = [f"{self.id}-{name}" for name in ("shop", "data", "limited", "capped")]
        self.nodes = [f"{self.id}-n{i}" for i in range(self.chance.randint(8, 20))]
        self.driver = f"{self.id}.csi.example.com"
        self.claims = {space: [] for space in self.spaces}
        self.made = 0
        self.add_namespaces()
        self.add_nodes()
        self.add_storage()
        self.add_devices()
        self.add_running_pods()
        self.add_policies()

    def maybe(self, share):
        return self.chance.random() < share

    def some(self, items, most):
        return self.chance.sample(list(items), self.chance.randint(1, most))

    def name(self, stem):
        self.made += 1
        return f"{self.id}-{stem}{self.made}"

    def create(self, path, name, status=None, metadata=None, **members):
        body = {"metadata": {"name": name, **(metadata or {})}, **members}
        made = json.loads(self.plane.call("POST", path, json.dumps(body)))
        if status:
            self.plane.call("PUT", f"{path}/{name}/status", json.dumps({**made, "status": status}))
        return name

    def add_namespaces(self):
        for space in self.spaces:
            self.create("/api/v1/namespaces", space,
                        metadata={"labels": {"env": self.chance.choice(["prod", "test"])}})

    def add_nodes(self):
        for name in self.nodes:
            labels = {key: self.chance.choice(values) for key, values in NODE_LABELS.items()
                      if self.maybe(0.9)}
            node = node_object(name, {"cpu": self.chance.choice("468"), "memory": "16Gi"}, labels)
            node["spec"] = {"unschedulable": self.maybe(0.05), "taints": [
                {"key": "dedicated", "effect": "NoSchedule"}] if self.maybe(0.15) else []}
            self.plane.create(NODES, [node])

    def add_storage(self):
        pick = self.chance.choice
        counted = f"{self.id}.lvm.example.com"
        self.create(f"{STORAGE}/csidrivers", counted, spec={"storageCapacity": True})
        zones = [{"matchLabelExpressions": [{"key": ZONE, "values": self.some("abc", 2)}]}]
        kinds = [self.create(f"{STORAGE}/storageclasses", self.name("class"), provisioner=by,
                             volumeBindingMode="WaitForFirstConsumer", allowedTopologies=within)
                 for by, within in [(counted, []), ("kubernetes.io/no-provisioner", []),
                                    (self.driver, zones), (self.driver, [])]]
        for node in self.nodes:
            if self.maybe(0.7):
                self.create(f"{STORAGE}/csinodes", node, spec={"drivers": [
                    {"name": self.driver, "nodeID": node,
                     "allocatable": {"count": pick([1, 2, 3])}}]})
            if self.maybe(0.7):
                self.create(f"{STORAGE}/namespaces/default/csistoragecapacities", self.name("room"),
                            storageClassName=kinds[0], capacity=pick(["5Gi", "50Gi"]),
                            nodeTopology={"matchLabels": {HOSTNAME: node}})
            for _ in range(pick([0, 1, 1, 2])):
                self.add_volume(pick(kinds[1:3]), among(HOSTNAME, [node]), "Available")
        for space in self.spaces:
            for _ in range(6):
                self.add_claim(space, pick(kinds))

    def add_volume(self, kind, term, phase, modes=None, labels=None, **more):
        name = self.name("volume")
        if term:
            more["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
        return self.create(
            "/api/v1/persistentvolumes", name, {"phase": phase}, {"labels": labels or {}},
            spec={"capacity": {"storage": self.chance.choice(["5Gi", "20Gi"])},
                  "accessModes": modes or ["ReadWriteOnce"], "storageClassName": kind,
                  "csi": {"driver": self.driver, "volumeHandle": name}, **more})

    def add_claim(self, space, kind):
        name, status, metadata = self.name("claim"), None, {}
        modes = ["ReadWriteOncePod" if self.maybe(0.1) else "ReadWriteOnce"]
        spec = {"accessModes": modes, "storageClassName": kind,
                "resources": {"requests": {"storage": self.chance.choice(["1Gi", "10Gi"])}}}
        if self.maybe(0.5):
            term = among(ZONE, self.some("abc", 2)) if self.maybe(0.4) else None
            labels = {ZONE: "__".join(self.some("abc", 2))} if self.maybe(0.3) else {}
            spec["volumeName"] = self.add_volume(kind, term, "Bound", modes, labels,
                                                 claimRef={"namespace": space, "name": name})
            status = {"phase": "Bound"}
            metadata = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        self.create(f"/api/v1/namespaces/{space}/persistentvolumeclaims", name, status, metadata,
                    spec=spec)
        self.claims[space].append(name)

    def add_devices(self):
        pick = self.chance.choice
        self.create(f"{DEVICES}/deviceclasses", self.id,
                    spec={"selectors": [{"cel": {"expression": f'device.driver == "{GPU}"'}}]})
        for node in self.chance.sample(self.nodes, len(self.nodes) * 2 // 3):
            devices = [{"name": f"gpu-{i}",
                        "capacity": {"memory": {"value": pick(["24Gi", "80Gi"])}},
                        "attributes": {"model": {"string": pick(["a100", "l4"])},
                                       "numa": {"int": pick([0, 1])},
                                       "firmware": {"version": pick(["1.2.0", "1.10.0"])},
                                       **({"fast": {"bool": self.maybe(0.7)}} if i else {})}}
                       for i in range(self.chance.randint(1, 5))]
            self.create(f"{DEVICES}/resourceslices", node, spec={
                "driver": GPU, "nodeName": node, "devices": devices,
                "pool": {"name": node, "generation": 1, "resourceSliceCount": 1}})
            if self.maybe(0.4):
                taken = {"request": "r", "driver": GPU, "pool": node, "device": "gpu-0"}
                request = {"name": "r", "exactly": {"deviceClassName": self.id}}
                self.create(f"{DEVICES}/namespaces/default/resourceclaims", node,
                            {"allocation": {"devices": {"results": [taken]}}},
                            spec={"devices": {"requests": [request]}})

    def device_claim(self, space):
        def asked(is_first=True):
            count = {"allocationMode": "All"} if self.maybe(0.15) and is_first else {
                "count": self.chance.choice([1, 1, 2])}
            chosen = self.some(SELECTORS, 1) if self.maybe(0.6) else []
            return {"deviceClassName": self.id, **count,
                    "selectors": [{"cel": {"expression": text}} for text in chosen]}
        requests = [{"name": f"r{i}", "exactly": asked()} if self.maybe(0.8) else
                    {"name": f"r{i}",
                     "firstAvailable": [{"name": n, **asked(n == "a")} for n in "ab"]}
                    for i in range(self.chance.choice([1, 1, 2]))]
        takes_all = "All" in json.dumps(requests)
        # kube-scheduler takes a constraint that `All` breaks for an error, and tries no other node.
        same = [{"matchAttribute": f"{GPU}/numa"}] if self.maybe(0.3) and not takes_all else []
        return self.create(f"{DEVICES}/namespaces/{space}/resourceclaims", self.name("devices"),
                           spec={"devices": {"requests": requests, "constraints": same}})

    def add_running_pods(self):
        for _ in range(2 * len(self.nodes)):
            pod = self.pod(0.08)
            pod["spec"]["nodeName"] = self.chance.choice(self.nodes)
            pods = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods"
            phase = "Succeeded" if self.maybe(0.05) else "Running"
            name = self.create(pods, pod["metadata"]["name"], {"phase": phase}, pod["metadata"],
                               spec=pod["spec"])
            if self.maybe(0.1):
                self.plane.call("DELETE", f"{pods}/{name}?gracePeriodSeconds=3600")

    def add_policies(self):
        pick = self.chance.choice
        limits = {"type": "Container", "max": {"cpu": pick("35")}, "min": {"cpu": "200m"},
                  **pick([{}, {"default": {"cpu": "2"}, "defaultRequest": {"cpu": "1"}},
                          {"maxLimitRequestRatio": {"cpu": "4"}}])}
        for_pods = [{"type": "Pod", "max": {"cpu": "6"}}] if self.maybe(0.5) else []
        self.create(f"/api/v1/namespaces/{self.spaces[2]}/limitranges", "limits",
                    spec={"limits": [limits, *for_pods]})
        hard = pick([{"requests.cpu": "42"}, {"limits.cpu": "43", "pods": "99"}, {"pods": "40"}])
        scope = pick([{}, {"scopes": ["NotTerminating"]}, {"scopes": ["NotBestEffort"]}])
        self.create(f"/api/v1/namespaces/{self.spaces[3]}/resourcequotas", "quota",
                    {"hard": hard, "used": dict.fromkeys(hard, "40")}, spec={"hard": hard, **scope})

    def selector(self):
        if self.maybe(0.08):
            return {"labelSelector": {}} if self.maybe(0.5) else {}
        key = self.chance.choice(["app", "app", "tier"])
        test = self.chance.choice(["In", "In", "In", "NotIn", "Exists", "DoesNotExist"])
        values = {"values": self.some(LABELS[key], 2)} if test.endswith("In") else {}
        return {"labelSelector": {"matchExpressions": [{"key": key, "operator": test, **values}]},
                **({"matchLabelKeys": ["rev"]} if self.maybe(0.2) else {})}

    def term(self, keys):
        term = {"topologyKey": self.chance.choice(keys), **self.selector()}
        if "matchLabelKeys" in term and self.maybe(0.5):
            term["mismatchLabelKeys"] = term.pop("matchLabelKeys")
        if self.maybe(0.2):
            term["namespaces"] = self.some(self.spaces, 2)
        if self.maybe(0.25):
            term["namespaceSelector"] = self.chance.choice([{}, {"matchLabels": {"env": "prod"}}])
        return term

    def spread(self, key):
        pick = self.chance.choice
        return {"topologyKey": key, "maxSkew": pick([1, 1, 2]), **self.selector(),
                "whenUnsatisfiable": "DoNotSchedule", "minDomains": pick([1, 1, 1, 4]),
                "nodeAffinityPolicy": pick(["Honor", "Ignore"]),
                "nodeTaintsPolicy": pick(["Honor", "Ignore"])}

    def container(self, name):
        pick = self.chance.choice
        resources = pick([{}, {"requests": {"cpu": pick(["100m", "500m", "1", "3"])}},
                          {"limits": {"cpu": pick(["500m", "2", "4"])}},
                          {"requests": {"cpu": "250m"}, "limits": {"cpu": pick("12")}}])
        port = {"containerPort": 80, "hostPort": pick([80, 443]), "protocol": pick(["TCP", "UDP"]),
                "hostIP": pick(["", "0.0.0.0", "10.0.0.1", "10.0.0.2"])}
        return {"name": name, "image": "example.com/app:1", "resources": resources,
                "ports": [port] if self.maybe(0.3) else []}

    def pod(self, share):
        """`share` is the chance of each rule."""
        pod, space = pod_object(self.name("pod"), {}, "probe"), self.chance.choice(self.spaces)
        pod["metadata"] |= {"namespace": space, "labels": {
            key: self.chance.choice(values) for key, values in LABELS.items() if self.maybe(0.85)}}
        spec, affinity, keys = pod["spec"], {}, [HOSTNAME, HOSTNAME, RACK, ZONE]
        spec |= {"containers": [self.container("main")], "affinity": affinity}
        if self.maybe(share):
            kind = {"restartPolicy": "Always"} if self.maybe(0.5) else {}
            spec["initContainers"] = [self.container("first") | kind]
        if self.maybe(share):
            spec["tolerations"] = [{"key": "dedicated", "operator": "Exists"}]
        if self.maybe(share):
            affinity["nodeAffinity"] = {
                REQUIRED: {"nodeSelectorTerms": [among(ZONE, self.some("abc", 2))]}}
        for kind in ("podAffinity", "podAntiAffinity"):
            if self.maybe(share):
                affinity[kind] = {REQUIRED: [self.term(keys) for _ in self.some(keys, 2)]}
        if self.maybe(1.5 * share):
            spec["topologySpreadConstraints"] = [self.spread(k) for k in self.some(keys[1:], 2)]
        if self.maybe(0.3):
            spec["volumes"] = [{"name": name, "persistentVolumeClaim": {"claimName": name}}
                               for name in self.some(self.claims[space], 2)]
        if self.maybe(share):
            spec["activeDeadlineSeconds"] = 600
        return pod

    def probe(self):
        pod = self.pod(0.25)
        if self.maybe(0.25):
            space = pod["metadata"]["namespace"]
            pod["spec"]["resourceClaims"] = [
                {"name": f"d{i}", "resourceClaimName": self.device_claim(space)}
                for i in range(self.chance.choice([1, 1, 2]))]
        return pod

    def remove(self):
        for space in self.spaces:
            self.plane.call("DELETE", f"/api/v1/namespaces/{space}/pods?gracePeriodSeconds=0")
        for path in (NODES, f"{DEVICES}/resourceslices"):
            self.plane.call("DELETE", path)
