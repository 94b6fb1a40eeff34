"""`--schedule` on a real API server, with the shipped role, through faults: `make check-kube`."""

import atexit
import json
import os
import signal
import tempfile
import unittest
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

from control_plane import LEASE, NODES, PODS, control_plane, scheduler_config
from servers import PATIENCE_SECONDS, Service, node_object, pod_object, wait_for

PROGRAM = Path(os.environ.get("RQ_BUILD", "build"), "resource-query").resolve()
NAME = "resource-query"
ZONE = "topology.kubernetes.io/zone"
EVENTS = "/apis/events.k8s.io/v1/namespaces/default/events"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic"
NODE_COUNT, CPUS_PER_NODE = 4, 4


def gang(name, cpus, **spec):
    pods = [pod_object(f"{name}-{i}", {"cpu": str(n)}, NAME, name, len(cpus))
            for i, n in enumerate(cpus)]
    return [pod | {"spec": pod["spec"] | spec} for pod in pods]


def urgent(name, cpus):
    return gang(name, cpus, priorityClassName="urgent")


def placed(name, cpus, node):
    pod = pod_object(name, {"cpu": str(cpus)}, "none")
    pod["metadata"]["labels"] = {"app": name}
    return pod | {"spec": pod["spec"] | {"nodeName": node}}


def thousandths(pod):
    cpu = pod["spec"]["containers"][0]["resources"]["requests"]["cpu"]
    return int(cpu[:-1]) if cpu.endswith("m") else 1000 * int(cpu)


class OwnSchedulerTest(unittest.TestCase):
    """Four nodes of four cpus in two zones."""

    @classmethod
    def setUpClass(cls):
        running = ExitStack()
        # Unlike a cleanup of the class, this is run after an interruption too.
        atexit.register(running.close)
        cls.folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        cls.plane = running.enter_context(control_plane(cls.folder))
        cls.plane.create(NODES, [node_object(f"n{i}", {"cpu": str(CPUS_PER_NODE)},
                                             {ZONE: "ab"[i // 2]}) for i in range(NODE_COUNT)])
        cls.plane.create("/apis/scheduling.k8s.io/v1/priorityclasses",
                         [{"metadata": {"name": "urgent"}, "value": 1000}])
        cls.kubeconfig = cls.plane.admit_scheduler()

    def setUp(self):
        self.plane.delete_pods()
        self.plane.call("PATCH", LEASE, json.dumps({"spec": {"holderIdentity": ""}}))

    def replica(self, *arguments):
        return self.enterContext(Service(
            PROGRAM, ["--kubeconfig", self.kubeconfig, "--schedule", NAME, "--topology", ZONE,
                      *arguments], self.folder))

    def leader(self, *arguments):
        service = self.replica(*arguments)
        service.wait_until_ready()
        return service

    def wait_for_log(self, service, text):
        service.wait_for(repr(text), lambda: text in service.log.read_text())

    def pods_of(self, name):
        return [pod for pod in self.plane.pods() if pod["metadata"]["name"].startswith(name)]

    def nodes_of(self, name):
        return [pod["spec"]["nodeName"] for pod in self.pods_of(name) if "nodeName" in pod["spec"]]

    def wait_until_bound(self, name, count):
        wait_for(f"{count} pods of {name} to be bound", lambda: len(self.nodes_of(name)) == count,
                 pause=0.2)

    def wait_until_told(self, name, count, text, reason="Unschedulable"):
        def told():
            return [pod for pod in self.pods_of(name) for c in pod["status"].get("conditions", [])
                    if (c["type"], c.get("reason")) == ("PodScheduled", reason)
                    and c["status"] == "False" and text in c["message"]]
        wait_for(f"{count} pods of {name} to be told {text!r}", lambda: len(told()) == count, 0.2)

    def wait_for_event(self, name, reason):
        wait_for(f"the event {reason} for {name}", lambda: [
            event for event in json.loads(self.plane.call("GET", EVENTS))["items"]
            if (event["regarding"]["name"], event["reason"]) == (name, reason)])

    def expect_no_node_overdrawn(self):
        used = Counter()
        for pod in self.plane.pods():
            if "nodeName" in pod["spec"]:
                used[pod["spec"]["nodeName"]] += thousandths(pod)
        self.assertLessEqual(max(used.values()), 1000 * CPUS_PER_NODE)

    @contextmanager
    def binding_denied(self, name):
        """An admission policy holds a gang in the middle, for as long as a test needs."""
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                "resources": ["pods/binding"]}
        self.plane.create(f"{POLICIES}ies", [{"metadata": {"name": "hold"}, "spec": {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": f"request.name != '{name}'", "message": "not yet"}]}}])
        self.plane.create(f"{POLICIES}ybindings", [{"metadata": {"name": "hold"}, "spec": {
            "policyName": "hold", "validationActions": ["Deny"]}}])

        def is_denied():
            try:
                self.plane.call("POST", f"{PODS}/{name}/binding?dryRun=All", json.dumps(
                    {"metadata": {"name": name}, "target": {"name": "n0"}}))
            except ConnectionError as error:
                return "not yet" in str(error)
        wait_for("the policy", is_denied)
        yield
        for path in (f"{POLICIES}ybindings/hold", f"{POLICIES}ies/hold"):
            self.plane.call("DELETE", path)
        wait_for("the policy to go", lambda: not is_denied())

    def test_a_gang_starts_whole_in_one_zone_and_the_others_are_told_why_not(self):
        service = self.leader()
        pods = gang("a", [1, 1, 3, 3])
        pods[0]["metadata"]["annotations"]["kueue.x-k8s.io/podset-required-topology"] = ZONE
        claims = gang("claims", [1], volumes=[
            {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
        self.plane.create(PODS, pods[:3] + claims + [pod_object("other", {"cpu": "1"}, "other")])
        self.plane.call("PATCH", f"{PODS}/a-0/status", json.dumps(
            {"status": {"conditions": [{"type": "example.com/Own", "status": "True"}]}}))
        self.wait_until_told("a", 3, "has 3 of its 4 pods")
        self.wait_until_told("claims", 1, "claims the volume default/data", "SchedulerError")
        self.plane.create(PODS, pods[3:] + gang("b", [4] * 3))
        self.wait_until_told("b", 3, "does not fit as a whole")
        self.wait_until_bound("", 4)
        self.assertIn(set(self.nodes_of("a")), [{"n0", "n1"}, {"n2", "n3"}])
        self.assertEqual({(c["type"], c["status"]) for c in self.pods_of("a-0")[0]["status"]
                          ["conditions"]}, {("example.com/Own", "True"), ("PodScheduled", "True")})
        self.wait_for_event("a-0", "Scheduled")
        self.wait_for_event("b-0", "FailedScheduling")
        self.plane.delete_pods("scheduling.x-k8s.io/pod-group=a")
        self.wait_until_bound("b", 3)
        self.assertNotIn("WARNING", service.log.read_text())

    def test_a_gang_evicts_the_fewest_pods_that_no_budget_protects(self):
        self.plane.create(PODS, [placed("low-0", 4, "n0"), placed("low-1", 4, "n1"),
                                 *(placed(f"low-2{i}", 2, "n2") for i in range(2)),
                                 *(placed(f"low-3{i}", 1, "n3") for i in range(4))])
        self.plane.create(BUDGETS, [{"metadata": {"name": "one"}, "spec": {
            "minAvailable": 1, "selector": {"matchLabels": {"app": "low-0"}}}}])
        self.addCleanup(self.plane.call, "DELETE", BUDGETS)
        self.leader()
        self.plane.create(PODS, urgent("incomplete", [4, 4])[:1] + urgent("impossible", [4, 5]))
        self.wait_until_told("incomplete", 1, "has 1 of its 2 pods")
        self.wait_until_told("impossible", 2, "does not fit as a whole")
        self.assertEqual(len(self.nodes_of("low")), 8)
        self.plane.create(PODS, urgent("a", [4, 4]))
        self.wait_until_bound("a", 2)
        self.assertEqual(self.nodes_of("low"), ["n0"] + ["n3"] * 4)
        self.wait_for_event("low-1", "Preempted")

    def test_a_dry_run_writes_nothing(self):
        self.plane.create(PODS, [placed("low", 4, "n0"), *urgent("a", [4] * 4)])
        before = self.plane.pods(), self.plane.call("GET", LEASE)
        service = self.leader("--dry-run")
        self.wait_for_log(service, "Would delete default/low")
        service.process.terminate()
        self.assertEqual(service.process.wait(PATIENCE_SECONDS), 0)
        self.assertEqual((self.plane.pods(), self.plane.call("GET", LEASE)), before)

    def test_a_leader_that_is_stopped_hands_over_at_once(self):
        first, second = self.leader("--lease-duration", "3600"), self.replica()
        self.wait_for_log(second, "Standing by")
        self.assertEqual(second.call("GET", "/readyz")[0], 503)
        first.process.terminate()
        self.assertEqual(first.process.wait(PATIENCE_SECONDS), 0)
        self.plane.create(PODS, gang("a", [4]))
        self.wait_until_bound("a", 1)

    def kill_the_leader_within_a_gang(self):
        """Returns once the gang has three of its four pods bound, and no one leads."""
        with self.binding_denied("a-3"):
            first = self.leader("--lease-duration", "6")
            self.plane.create(PODS, gang("a", [4] * 4))
            self.wait_until_bound("a", 3)
            self.wait_for_log(first, "not yet")
            first.kill()
        self.assertEqual(len(self.nodes_of("a")), 3)

    def test_the_next_leader_finishes_the_gang_of_one_that_was_killed(self):
        self.kill_the_leader_within_a_gang()
        self.plane.create(PODS, [pod_object("b", {"cpu": "4"}, NAME)])
        self.wait_for_log(self.replica(), "Standing by")
        self.wait_until_bound("a", 4)
        self.wait_until_told("b", 1, "0/4 nodes are available")
        self.expect_no_node_overdrawn()

    def test_the_next_leader_takes_the_gang_back_if_its_room_has_gone(self):
        self.kill_the_leader_within_a_gang()
        free, = {f"n{i}" for i in range(NODE_COUNT)} - set(self.nodes_of("a"))
        self.plane.create(PODS, [placed("intruder", 4, free)])
        self.wait_for_log(self.replica("--booking-timeout", "1"), "is taken back")
        self.wait_until_bound("a", 0)
        self.expect_no_node_overdrawn()

    def test_a_leader_that_was_frozen_binds_nothing_on_what_it_knew(self):
        first = self.leader("--lease-duration", "4")
        first.process.send_signal(signal.SIGSTOP)
        self.plane.create(PODS, gang("a", [4] * 3))
        self.replica()
        self.wait_until_bound("a", 3)
        first.process.send_signal(signal.SIGCONT)
        self.wait_for_log(first, "Standing by")
        self.assertFalse([name for name in first.metrics() if "writes_total" in name])
        self.assertNotIn("cannot bind", first.log.read_text())

    def test_beside_another_scheduler_only_a_race_overdraws_a_node(self):
        """Our pods and those that we had seen always fit. The racing ones need not."""
        service = self.leader("--booking-timeout", "1")
        self.enterContext(self.plane.scheduler(scheduler_config("plain", None)))
        self.plane.create(PODS, [pod_object(f"known-{i}", {"cpu": "1"}, "plain") for i in range(6)])
        self.wait_until_bound("known", 6)
        service.wait_for_pods("bound", 6)
        theirs = [pod_object(f"racing-{i}", {"cpu": "500m"}, "plain") for i in range(8)]
        ours = [pod for i in range(8) for pod in gang(f"g{i}", ["500m"] * 3)]
        self.plane.create(PODS, [pod for i in range(8) for pod in (*ours[3 * i:][:3], theirs[i])])

        def has_settled():
            pods = self.plane.pods()
            sizes = Counter(pod["metadata"]["name"][:2] for pod in pods
                            if pod["metadata"]["name"][0] == "g" and "nodeName" in pod["spec"])
            return (all(pod["status"].get("conditions") for pod in pods)
                    and set(sizes.values()) == {3} and not service.metrics()[
                        'resource_query_pods{state="steered"}'])
        wait_for("every gang to be whole or unbound", has_settled, 0.2)
        used = Counter()
        for pod in self.plane.pods():
            if "nodeName" in pod["spec"] and not pod["metadata"]["name"].startswith("racing"):
                used[pod["spec"]["nodeName"]] += thousandths(pod)
        self.assertLessEqual(max(used.values()), 1000 * CPUS_PER_NODE)

    # The last two by their names, since the API server takes long to start.
    def test_when_the_api_server_restarts_within_a_gang_it_is_finished(self):
        service = self.leader()
        with self.binding_denied("a-3"):
            self.plane.create(PODS, gang("a", [4] * 4))
            self.wait_until_bound("a", 3)
            self.plane.api_server.kill()
            wait_for("the service to notice", lambda: service.call("GET", "/readyz")[0] == 503)
            self.plane.api_server.start()
            self.plane.wait_until_ready()
            self.plane.create(PODS, [pod_object("b", {"cpu": "4"}, NAME)])
            self.wait_until_told("b", 1, "0/4 nodes are available")
        self.wait_until_bound("a", 4)
        self.expect_no_node_overdrawn()

    def test_when_the_watch_has_expired_what_it_missed_is_listed(self):
        self.plane.create(PODS, [placed("leaves", 4, "n0")])
        service = self.leader("--lease-duration", "3600")
        service.process.send_signal(signal.SIGSTOP)
        # This ends each watch in good order, so that the service tries to go on from its version.
        self.plane.api_server.process.terminate()
        self.plane.api_server.process.wait(PATIENCE_SECONDS)
        # An API server keeps no history from before its start.
        self.plane.etcdctl("del", "/registry/pods/default/leaves")
        self.plane.api_server.start()
        self.plane.wait_until_ready()
        self.plane.create(PODS, [placed("comes", 4, "n1"), *gang("a", [4] * 3)])
        service.process.send_signal(signal.SIGCONT)
        self.wait_for_log(service, "Listing the pods again: their history has expired")
        self.wait_until_bound("a", 3)
        self.expect_no_node_overdrawn()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    unittest.main(verbosity=2, failfast=True)
