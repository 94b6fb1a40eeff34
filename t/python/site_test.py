"""The installed package, run from a folder that has data/. See utilities/check-python.sh."""

import json
import math
import os
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from resource_query import Error, Site

MACHINE = "data/kube-high-lod.graphml"
POD = "data/pod.yaml"
TRACE = "data/traces/small.swf"


def program(*arguments):
    done = subprocess.run([os.environ["RQ_PROGRAM"], *arguments], capture_output=True, text=True)
    return done.stdout


def cluster():
    return Site("data/kubernetes/nodes.yaml", pods="data/kubernetes/pods.yaml")


class Operations(unittest.TestCase):
    def test_every_command_has_a_method(self):
        others = {"list": "jobs", "info": "job", "partial-cancel": "cancel_part",
                  "get-status": "resources", "get-property": "resources", "multi-match": "match"}
        of_the_prompt = {"cat", "help", "quit", "source"}
        groups = Site().run("help").split("\n\n")[:-1]
        names = [line.split()[0] for group in groups for line in group.splitlines()[1:]]
        self.assertGreater(len(names), 20)
        for name in set(names) - of_the_prompt:
            self.assertTrue(getattr(Site, others.get(name, name.replace("-", "_"))).__doc__, name)

    def test_answers_are_the_programs(self):
        result = Site(MACHINE).explain(POD)
        answer = program("-L", MACHINE, "--json", "-e", f"explain {POD}")
        self.assertEqual(dict(result), json.loads(answer))
        self.assertEqual(f"{result}\n", program("-L", MACHINE, "-e", f"explain {POD}"))

    def test_a_request_is_a_file_or_its_content(self):
        site = Site(Path(MACHINE).read_text(), match_policy="low")
        text = Path(POD).read_text()
        forms = [POD, Path(POD), text, text.encode(), text.encode("utf-16")]
        placements = {site.match(form, "without_allocating").placement for form in forms}
        self.assertEqual(len(placements), 1)
        self.assertEqual({site.explain(form).fits for form in forms}, {"now"})
        self.assertEqual(site.fill(forms[2], forms[3]).filled[0].jobs, 116)
        self.assertFalse(site.match(POD))
        self.assertIsNone(site.match(POD).id)

    def test_jobs_and_the_machine(self):
        site = Site(MACHINE, match_format="rv1_nosched", match_policy="low")
        site.set_status("node0", "down")
        site.set_property("node0", "odd", "a b=c")
        self.assertEqual(site.resources("node0").resources[0].properties, {"odd": "a b=c"})
        self.assertNotIn("node0", site.candidates(POD).nodes)
        self.assertEqual(site.update("data/placement.r.json", "rv1exec", 7, 0, 60).id, 7)
        self.assertEqual([job.id for job in site.jobs().jobs], [7])
        site.cancel_part(7, json.loads(Path("data/placement.r.json").read_text()), "rv1exec")
        self.assertEqual(site.job(7).state, "canceled")
        job = site.match(POD)
        self.assertEqual(site.cancel(job.id).result, "canceled")
        nodes = site.explain(POD).nodes
        site.attach("data/new-node.jgf.json")
        self.assertEqual(site.explain(POD).nodes, nodes + 1)
        site.remove("node0")
        self.assertFalse(site.find("status=down").found)
        self.assertEqual(len(site.instance("split", 2).instances), 2)
        self.assertEqual(site.stat().matched.count, 1)

    def test_queues(self):
        site = Site(MACHINE)
        site.fill(POD)
        job = site.submit(POD, runtime=60)
        self.assertEqual(site.queue(job.id).jobs[0].expected_start, 3600)
        self.assertIn("started", [event.event for event in site.advance("1h").events])

    def test_saving(self):
        site = Site(MACHINE)
        site.fill(POD, to=50)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "half.state")
            site.save(file)
            self.assertEqual(Site(resume=file).fill(POD).filled[0].jobs, 58)
            site.cancel(1)
            site.load(file)
        self.assertEqual(site.job(1).state, "allocated")

    def test_a_cluster(self):
        site = cluster()
        container = {"name": "a", "image": "b", "resources": {"requests": {"cpu": 5000}}}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "big"},
               "spec": {"containers": [container]}}
        check = site.check("data/kubernetes/job.yaml", pod)
        self.assertEqual([workload.fits for workload in check.workloads], [True, False])
        self.assertIs(check.fits, False)
        self.assertEqual(len(site.add_nodes(2, like="gpu-east-1").nodes), 2)
        self.assertEqual(len(site.drain("gpu-east-1").drains), 1)
        self.assertIsInstance(site.pending().pods, list)

    def test_errors_have_their_place(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "a job.yaml")
            path.write_bytes(b"version: 1\n\nresources: 7\n")
            for call in (Site().match, Site().explain):
                with self.assertRaises(Error) as caught:
                    call(path)
                self.assertEqual((caught.exception.file, caught.exception.line), (str(path), 3))
        with self.assertRaises(Error) as caught:
            Site("absent.json")
        self.assertEqual((caught.exception.file, caught.exception.line), ("absent.json", None))
        for call in (lambda: Site(match_polcy="low"), lambda: Site().explain(POD, odd=1),
                     lambda: Site().explain("-"), lambda: Site().run()):
            self.assertRaises(Error, call)


class Replays(unittest.TestCase):
    def test_a_function_gives_what_the_order_of_that_name_does(self):
        for policy in ("fcfs", "easy", "conservative"):
            named = Site().replay(TRACE, policy=policy, order="shortest")
            own = Site().replay(TRACE, policy=policy, order=lambda job: job.estimate)
            self.assertEqual(own.jobs["start"], named.jobs["start"])
            plain = Site().replay(TRACE, policy=policy)
            self.assertNotEqual(own.jobs["start"], plain.jobs["start"])

    def test_an_order_with_a_period_sees_jobs_age(self):
        # One core. When the first job ends, the third has earned more than the second.
        trace = "id,submit,run,cores,user\n1,0,1000,1,a\n2,1,10,1,a\n3,500,10,1,b\n"

        def order(job):
            return -job.waited * (5 if job.user == "b" else 1)
        self.assertEqual(Site().replay(trace, cores=1, order=order).jobs["start"], [0, 1000, 1010])
        aging = Site().replay(trace, cores=1, order=order, order_period=100)
        self.assertEqual(aging.jobs["start"], [0, 1010, 1000])

    def test_the_faults_of_an_order_reach_the_caller(self):
        site = Site()
        self.assertRaises(ZeroDivisionError, site.replay, TRACE, order=lambda job: 1 / 0)
        self.assertRaisesRegex(Error, "not a number", site.replay, TRACE, order=lambda _: math.nan)
        self.assertRaisesRegex(Error, "busy", site.replay, TRACE, order=lambda job: site.match(POD))
        self.assertGreater(site.replay(TRACE).overall.jobs, 0)

    def test_ctrl_c_stops_a_replay(self):
        # A shell starts its background jobs with that signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ranked = []
        trace = "id,submit,run,cores\n" + "".join(f"{i},{i},1,1\n" for i in range(200_000))

        def order(job):
            if not ranked:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            ranked.append(job)
            return 0
        site = Site()
        self.assertRaises(KeyboardInterrupt, site.replay, trace, cores=1, order=order)
        self.assertLess(len(ranked), 200_000)
        self.assertFalse(site.replay(TRACE).interrupted)

    def test_reports_show_themselves(self):
        for result in (Site().replay(TRACE), Site().compare(TRACE, "fcfs", "easy")):
            self.assertIn("<svg", result.report())
            self.assertRegex(result._repr_html_(), '^<iframe sandbox srcdoc="[^"]*" style=')


if __name__ == "__main__":
    unittest.main()
