"""Our nodes for random pods beside those of a real kube-scheduler: `make check-kube`.

RQ_PODS is how many pods to compare, and RQ_SEED the first cluster's seed.
"""

import atexit
import json
import os
import signal
import subprocess
import tempfile
import threading
import unittest
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from control_plane import NODES, PODS, control_plane
from random_cluster import RandomCluster
from servers import HOST, PATIENCE_SECONDS, node_object, pod_object, wait_for, write_kubeconfig

PROGRAM = Path(os.environ.get("RQ_BUILD", "build"), "resource-query").resolve()
PODS_PER_CLUSTER = 80
CLUSTERS = -(-int(os.environ.get("RQ_PODS", PODS_PER_CLUSTER)) // PODS_PER_CLUSTER)
FIRST_SEED = int(os.environ.get("RQ_SEED", 1))


class Recorder(BaseHTTPRequestHandler):
    """An extender that notes the nodes which kube-scheduler's own filters left, and refuses all."""

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.feasible.setdefault(call["Pod"]["metadata"]["name"], sorted(call["NodeNames"]))
        self.send_response(200)
        self.end_headers()
        # The scheduler is ended as soon as it has tried each pod once.
        with suppress(ConnectionError):
            self.wfile.write(b'{"NodeNames": []}')

    def log_message(self, *_):
        pass


def config_with(**members):
    members = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
               "leaderElection": {"leaderElect": False}, "percentageOfNodesToScore": 100,
               "profiles": [{"schedulerName": "probe"}], **members}
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in members.items())


def pods_of(pod):
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods"


class RulesTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        running = ExitStack()
        atexit.register(running.close)
        cls.folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        cls.plane = running.enter_context(control_plane(cls.folder))
        cls.recorder = running.enter_context(ThreadingHTTPServer((HOST, 0), Recorder))
        threading.Thread(target=cls.recorder.serve_forever, daemon=True).start()
        credential = {"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1",
                      "status": {"token": cls.plane.admin_token}}
        plugin = {"apiVersion": credential["apiVersion"], "interactiveMode": "Never",
                  "command": "printenv", "args": ["CREDENTIAL"],
                  "env": [{"name": "CREDENTIAL", "value": json.dumps(credential)}]}
        cls.kubeconfig = write_kubeconfig(cls.folder / "with-plugin", cls.plane.port,
                                          cls.plane.authority, {"exec": plugin})

    def ask(self, command, pods):
        script = ""
        for pod in pods:
            manifest = self.folder / f"{pod['metadata']['name']}.json"
            manifest.write_text(json.dumps(pod))
            script += f"{command} {manifest}\n"
        done = subprocess.run([PROGRAM, "--kubeconfig", self.kubeconfig, "--json"], input=script,
                              text=True, capture_output=True, timeout=PATIENCE_SECONDS, check=True)
        self.assertNotIn("ERROR", done.stderr)
        return list(map(json.loads, done.stdout.splitlines()))

    def is_admitted(self, pod):
        """None until admission has seen the quota's status."""
        try:
            self.plane.call("POST", pods_of(pod) + "?dryRun=All", json.dumps(pod))
            return "yes"
        except ConnectionError as error:
            self.assertRegex(str(error), ": (403|422) ")
            return None if "status unknown" in str(error) else "no"

    def have_all_been_tried(self):
        waiting = json.loads(self.plane.call("GET", "/api/v1/pods?fieldSelector=spec.nodeName="))
        return all(pod["status"].get("conditions") for pod in waiting["items"])

    def feasible_nodes(self, cluster, probes):
        admitted = [pod for pod in probes
                    if wait_for("admission", lambda: self.is_admitted(pod)) == "yes"]
        # Each is asked about by itself, so none may use up the quota of the next.
        self.plane.call("DELETE", f"/api/v1/namespaces/{cluster.spaces[3]}/resourcequotas")
        for pod in admitted:
            wait_for("the quota to go",
                     lambda: self.plane.call("POST", pods_of(pod), json.dumps(pod)))
        self.recorder.feasible = {}
        extender = {"urlPrefix": f"http://{HOST}:{self.recorder.server_port}",
                    "filterVerb": "filter", "nodeCacheCapable": True}
        # A scheduler that starts now has seen every object before it tries a pod.
        with self.plane.scheduler(config_with(extenders=[extender])) as scheduler:
            scheduler.wait_for("the pods to be tried", self.have_all_been_tried, pause=0.3)
        return self.recorder.feasible

    def test_candidates_are_the_nodes_that_pass_the_filters(self):
        sizes, differences = [], []
        for seed in range(FIRST_SEED, FIRST_SEED + CLUSTERS):
            cluster = RandomCluster(self.plane, seed)
            probes = [cluster.probe() for _ in range(PODS_PER_CLUSTER)]
            answers = self.ask("candidates", probes)
            feasible = self.feasible_nodes(cluster, probes)
            for pod, answer in zip(probes, answers, strict=True):
                theirs = feasible.get(pod["metadata"]["name"], [])
                sizes.append(len(theirs))
                if sorted(answer["nodes"]) != theirs or "unknown" in answer:
                    differences.append(f"RQ_SEED={seed}: {answer}, not {theirs}: {json.dumps(pod)}")
            cluster.remove()
        print(f"{len(sizes)} pods, of which {sizes.count(0)} fit nowhere, and the others on "
              f"{sum(sizes)} nodes in all; {len(differences)} differ")
        self.assertFalse(differences, "\n".join(differences[:10]))
        self.assertLess(sizes.count(0), 0.75 * len(sizes))

    def test_victims_are_those_that_the_scheduler_evicts(self):
        self.plane.create(NODES, [node_object(f"n{i}", {"cpu": "4"}) for i in range(3)])
        self.plane.create("/apis/scheduling.k8s.io/v1/priorityclasses",
                          [{"metadata": {"name": f"p{n}"}, "value": n} for n in (1, 2, 3, 9)])
        budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
        budget = json.loads(self.plane.call("POST", budgets, json.dumps({
            "metadata": {"name": "b"},
            "spec": {"minAvailable": 1, "selector": {"matchLabels": {"name": "guarded"}}}})))
        budget["status"] |= {"observedGeneration": 1, "expectedPods": 1}
        self.plane.call("PUT", f"{budgets}/b/status", json.dumps(budget))

        def ranked(name, cpus, priority, **spec):
            pod = pod_object(name, {"cpu": str(cpus)}, "probe")
            pod["metadata"]["labels"] = {"name": name}
            pod["spec"] |= {"priorityClassName": f"p{priority}", **spec}
            return pod
        running = [ranked("guarded", 4, 1, nodeName="n0"), ranked("high", 4, 3, nodeName="n1"),
                   ranked("spared", 1, 2, nodeName="n2"), ranked("large", 2, 2, nodeName="n2"),
                   ranked("low", 1, 1, nodeName="n2")]
        self.plane.create(PODS, running)
        urgent = ranked("urgent", 3, 9)
        ours = {victim["pod"] for victim in self.ask("explain", [urgent])[0]["evicts"]}
        self.plane.create(PODS, [urgent])
        with self.plane.scheduler(config_with()) as scheduler:
            scheduler.wait_for("the pod to be bound",
                               lambda: all("nodeName" in pod["spec"] for pod in self.plane.pods()))
        left = {pod["metadata"]["name"] for pod in self.plane.pods()}
        names = {pod["metadata"]["name"] for pod in running}
        self.assertEqual(ours, {f"default/{name}" for name in names - left})


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    unittest.main(verbosity=2)
