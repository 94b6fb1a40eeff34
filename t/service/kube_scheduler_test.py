"""The service under a real kube-scheduler, with the files of data/service: `make check-kube`."""

import atexit
import json
import os
import signal
import tempfile
import unittest
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from control_plane import NODES, PODS, SHIPPED, control_plane, scheduler_config
from servers import PATIENCE_SECONDS, Service, node_object, pod_object, wait_for

PROGRAM = Path(os.environ.get("RQ_BUILD", "build"), "resource-query").resolve()
ZONE = "topology.kubernetes.io/zone"
CPUS_PER_NODE = 4


def gang(name, cpus, scheduler="resource-query"):
    return [pod_object(f"{name}-{i}", {"cpu": str(n)}, scheduler, name, len(cpus))
            for i, n in enumerate(cpus)]


def urgent(pods):
    return [{**pod, "spec": {**pod["spec"], "priorityClassName": "urgent"}} for pod in pods]


def interleaved(*gangs):
    return [pod for row in zip(*gangs) for pod in row]


class SchedulerTest(unittest.TestCase):
    """Four nodes of four cpus in two zones, and one that the scheduler's own filters reject."""

    @classmethod
    def setUpClass(cls):
        running = ExitStack()
        # Unlike a cleanup of the class, this is run after an interruption too.
        atexit.register(running.close)
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        cls.plane = running.enter_context(control_plane(folder))
        nodes = [node_object(f"n{i}", {"cpu": str(CPUS_PER_NODE)}, {ZONE: "ab"[i // 2]})
                 for i in range(4)]
        cordoned = {**node_object("cordoned", {"cpu": "64"}, {ZONE: "a"}),
                    "spec": {"unschedulable": True}}
        cls.plane.create(NODES, [*nodes, cordoned])
        cls.plane.create("/apis/scheduling.k8s.io/v1/priorityclasses",
                         [{"metadata": {"name": "urgent"}, "value": 1000}])
        # No booking expires within a test, however slow the machine.
        cls.service = running.enter_context(Service(
            PROGRAM, ["--kubeconfig", cls.plane.admit_service(), "--topology", ZONE,
                      "--match-policy", "spread", "--booking-timeout", "3600"], folder))
        cls.service.wait_until_ready()
        config = scheduler_config("resource-query", cls.service)
        cls.scheduler = running.enter_context(cls.plane.scheduler(config))

    def tearDown(self):
        self.plane.delete_pods()
        wait_for("all bookings to end",
                 lambda: self.service.metrics().get("resource_query_bookings") == 0)
        self.assertNotIn(self.plane.service_token, self.service.log.read_text())

    def nodes_of(self, name):
        return [pod["spec"]["nodeName"] for pod in self.plane.pods()
                if pod["metadata"]["name"].startswith(name) and "nodeName" in pod["spec"]]

    def wait_until_bound(self, name, count):
        wait_for(f"{count} pods of {name} to be bound", lambda: len(self.nodes_of(name)) == count)

    def wait_until_turned_away(self, name, count, text=""):
        def turned_away():
            return [pod for pod in self.plane.pods() if pod["metadata"]["name"].startswith(name)
                    for condition in pod["status"].get("conditions", [])
                    if condition.get("reason") == "Unschedulable" and text in condition["message"]]
        wait_for(f"{count} pods of {name} to be turned away", lambda: len(turned_away()) == count)

    def wait_until_the_scheduler_rests(self, unschedulable):
        """It tries a pod again after writing the pod's condition, and then only on an event."""
        looks = []

        def rests():
            looks.append(self.scheduler.metrics()['scheduler_pending_pods{queue="unschedulable"}'])
            return looks[-5:] == [unschedulable] * 5
        wait_for("the scheduler to rest", rests, pause=0.2)

    def expect_each_bound_pod_booked_once(self):
        bound = [pod for pod in self.plane.pods() if "nodeName" in pod["spec"]]
        self.service.wait_for_pods("bound", len(bound))
        cpus = Counter()
        for pod in bound:
            node = pod["spec"]["nodeName"]
            cpus[node] += int(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"])
            booking = self.service.ask("GET", f"/v1/status?pod={pod['metadata']['uid']}")
            self.assertEqual((booking["state"], booking["node"]), ("bound", node))
        self.assertLessEqual(max(cpus.values()), CPUS_PER_NODE)
        use = self.service.ask("GET", "/v1/stat")["use"]
        self.assertEqual(use["pods"]["used"], len(bound))
        self.assertEqual(use["core"]["used"], 1000 * sum(cpus.values()))

    def fill_nodes(self, count=4):
        pods = [pod_object(f"low-{i}", {"cpu": str(CPUS_PER_NODE)}, "none") for i in range(count)]
        for i, pod in enumerate(pods):
            pod["spec"]["nodeName"] = f"n{i}"
        self.plane.create(PODS, pods)
        self.service.wait_for_pods("bound", count)

    def evictions_for(self, pods, scheduler):
        """How many of four pods go, while these are tried again and again and never bound."""
        self.fill_nodes()
        wait_for("the scheduler", scheduler.metrics)
        self.plane.create(PODS, urgent(pods))
        return self.evictions_after_five_attempts(pods, scheduler)

    def wake_the_scheduler(self):
        """When any bound pod goes, it tries those that it has put aside."""
        passing = pod_object("passing", {}, "none", "passing", 1)
        passing["spec"]["nodeName"] = "cordoned"
        self.plane.create(PODS, [passing])
        self.plane.delete_pods("scheduling.x-k8s.io/pod-group=passing")

    def evictions_after_five_attempts(self, pods, scheduler):
        def attempts():
            return sum(count for name, count in scheduler.metrics().items()
                       if name.startswith("scheduler_schedule_attempts_total"))

        def tried_again():
            self.wake_the_scheduler()
            return attempts() >= enough

        enough = attempts() + 5 * len(pods)
        wait_for("five attempts for each pod", tried_again, pause=0.5)
        self.assertEqual(self.nodes_of("a"), [])
        return 4 - len(self.nodes_of("low"))

    def expect_no_cascade_without_the_preempt_verb(self, pods):
        config = scheduler_config("old", self.service).replace("preemptVerb: preempt", "")
        with self.plane.scheduler(config + "podMaxBackoffSeconds: 1\n") as scheduler:
            # With all nodes full, the scheduler evicts for a pod before it calls the service.
            # How often depends on how soon the watch shows that, but then it must stop.
            evicted = self.evictions_for(pods, scheduler)
            self.assertGreaterEqual(evicted, 1)
            self.assertEqual(self.evictions_after_five_attempts(pods, scheduler), evicted)
        self.assertRegex(self.service.log.read_text(), "WARNING: .*'preemptVerb: preempt'")
        # The next test finds a log without warnings.
        self.service.kill()
        self.service.start()
        self.service.wait_until_ready()

    def test_an_incomplete_gang_evicts_nothing(self):
        self.assertEqual(self.evictions_for(gang("a", [4, 4])[:1], self.scheduler), 0)

    def test_a_gang_that_can_never_fit_evicts_nothing(self):
        self.assertEqual(self.evictions_for(gang("a", [4, 5]), self.scheduler), 0)

    def test_an_incomplete_gang_starts_no_cascade_without_the_preempt_verb(self):
        self.expect_no_cascade_without_the_preempt_verb(gang("a", [4, 4], "old")[:1])

    def test_a_gang_that_can_never_fit_starts_no_cascade_without_the_preempt_verb(self):
        self.expect_no_cascade_without_the_preempt_verb(gang("a", [4, 5], "old"))

    def test_a_pod_in_no_gang_evicts_one_pod_and_is_bound(self):
        self.fill_nodes()
        self.plane.create(PODS, urgent([pod_object("a", {"cpu": "4"}, "resource-query")]))
        self.wait_until_bound("a", 1)
        self.assertEqual(len(self.nodes_of("low")), 3)
        self.expect_each_bound_pod_booked_once()

    def test_a_gang_that_lacks_one_node_evicts_one_pod_and_is_bound(self):
        self.fill_nodes(3)
        self.plane.create(PODS, urgent(gang("a", [4, 4])))
        self.wait_until_bound("a", 2)
        self.assertEqual(len(self.nodes_of("low")), 2)
        self.expect_each_bound_pod_booked_once()

    def test_a_gang_that_lacks_three_nodes_evicts_three_pods_and_is_bound(self):
        self.fill_nodes()
        self.plane.create(PODS, urgent(gang("a", [4] * 3)))

        def is_bound():
            # On a busy machine the scheduler can miss a victim's going, and then waits minutes.
            self.wake_the_scheduler()
            return len(self.nodes_of("a")) == 3
        wait_for("the gang to be bound", is_bound, pause=2)
        self.assertEqual(len(self.nodes_of("low")), 1)
        self.expect_each_bound_pod_booked_once()

    def test_the_plain_scheduler_splits_the_room_between_two_gangs(self):
        with self.plane.scheduler(scheduler_config("plain", None)):
            # Each pod is placed before the next is made, as when they arrive one by one.
            pods = interleaved(gang("a", [4] * 3, "plain"), gang("b", [4] * 3, "plain"))
            for count, pod in enumerate(pods, 1):
                self.plane.create(PODS, [pod])
                self.wait_until_bound("", min(count, 4))
            self.wait_until_turned_away("", 2)
        self.assertEqual([len(self.nodes_of(name)) for name in "ab"], [2, 2])

    def test_of_two_gangs_one_is_bound_whole_and_the_other_follows_it(self):
        self.plane.create(PODS, interleaved(gang("a", [4] * 3), gang("b", [4] * 3)))
        self.wait_until_bound("", 3)
        first, second = "ab" if self.nodes_of("a") else "ba"
        self.wait_until_turned_away(second, 3, f"the gang default/{second} does not fit as a whole")
        self.assertEqual([len(self.nodes_of(name)) for name in (first, second)], [3, 0])
        self.expect_each_bound_pod_booked_once()

        self.plane.delete_pods(f"scheduling.x-k8s.io/pod-group={first}")
        self.wait_until_bound(second, 3)
        self.expect_each_bound_pod_booked_once()

    def test_members_wait_for_the_last_and_then_fill_one_zone(self):
        pods = gang("ray", [1, 1, 3, 3])
        pods[0]["metadata"]["annotations"]["kueue.x-k8s.io/podset-required-topology"] = ZONE
        self.plane.create(PODS, pods[:3])
        self.wait_until_turned_away("ray", 3, "of its 4 pods")
        self.assertEqual(self.nodes_of("ray"), [])
        self.plane.create(PODS, pods[3:])
        self.wait_until_bound("ray", 4)
        self.assertIn(set(self.nodes_of("ray")), [{"n0", "n1"}, {"n2", "n3"}])
        self.expect_each_bound_pod_booked_once()

    def test_a_gang_is_retried_when_room_appears_that_the_scheduler_cannot_see(self):
        blocker = json.dumps(pod_object("blocker", {"cpu": "4"}, "none")).encode()
        job = self.service.ask("POST", "/v1/match", blocker)["id"]
        self.plane.create(PODS, gang("a", [4] * 4))
        self.wait_until_turned_away("a", 4, "does not fit as a whole")
        self.wait_until_the_scheduler_rests(4)
        self.service.ask("POST", f"/v1/cancel?id={job}")
        self.wait_until_bound("a", 4)

    def test_killing_the_service_midway_books_nothing_twice(self):
        # Half of the gang belongs to a scheduler that starts later, and sends whole nodes.
        self.plane.create(PODS, gang("a", [4] * 4)[:2] + gang("a", [4] * 4, "late")[2:])
        self.wait_until_bound("a", 2)
        self.service.kill()
        self.plane.create(PODS, gang("b", [4] * 2))
        self.service.start()
        self.wait_until_turned_away("b", 2, "does not fit as a whole")
        config = scheduler_config("late", self.service)
        with self.plane.scheduler(config.replace("CacheCapable: true", "CacheCapable: false")):
            self.wait_until_bound("a", 4)
        self.assertEqual(self.nodes_of("b"), [])
        self.expect_each_bound_pod_booked_once()

    def test_sigterm_ends_the_service_cleanly(self):
        self.service.process.terminate()
        outcome = self.service.process.wait(PATIENCE_SECONDS), self.service.log.read_text()
        self.service.disconnect()
        self.service.start()
        self.assertEqual(outcome[0], 0)
        self.assertRegex(outcome[1], "^(INFO: .*\n)*INFO: Stopping\n$")

    def test_the_api_server_accepts_the_sidecar_manifest(self):
        self.plane.apply(SHIPPED / "sidecar.yaml", is_trial=True)

    # Last by its name, since the scheduler may take long to recover.
    def test_when_the_api_server_restarts_the_service_catches_up(self):
        self.plane.create(PODS, gang("a", [2] * 2) + gang("b", [2] * 3))
        self.wait_until_bound("", 5)
        self.plane.api_server.kill()
        wait_for("the service to notice", lambda: self.service.call("GET", "/readyz")[0] == 503)
        self.plane.api_server.start()
        self.plane.wait_until_ready()
        self.plane.delete_pods("scheduling.x-k8s.io/pod-group=a")
        self.expect_each_bound_pod_booked_once()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    unittest.main(verbosity=2, failfast=True)
