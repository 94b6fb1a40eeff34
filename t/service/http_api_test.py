"""The program against docs/openapi.yaml, and among clients that stall: `make check-http`."""

import json
import os
import socket
import tempfile
import time
import unittest
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import jsonschema
import yaml

from servers import HOST, PATIENCE_SECONDS, Service, free_port, node_object, pod_object
from stand_in import stand_in

PROGRAM = Path(os.environ.get("RQ_BUILD", "build"), "resource-query").resolve()
DATA = Path("data").resolve()
OPENAPI = yaml.safe_load(Path("docs/openapi.yaml").read_text())
# From Debian's openapi-specification.
OPENAPI_SCHEMA = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")


def strict(part):
    """As plain JSON Schema, in which a member that is not described is a fault."""
    if isinstance(part, list):
        return [strict(item) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        _, _, section, name = part["$ref"].split("/")
        return strict(OPENAPI["components"][section][name])
    part = {key: strict(value) for key, value in part.items()}
    if part.get("nullable"):
        part["type"] = [part["type"], "null"]
    if "properties" in part:
        part.setdefault("additionalProperties", False)
    return part


class ServiceTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.answered = set()

    def serve(self, *arguments):
        self.service = self.enterContext(Service(PROGRAM, arguments, self.folder))
        self.service.wait_until_ready()

    def ask(self, target, body=b"", status=200):
        path = target.partition("?")[0]
        (method, operation), = OPENAPI["paths"][path].items()
        text = body if isinstance(body, bytes) else json.dumps(body).encode()
        got, content = self.service.call(method.upper(), target, text)
        self.assertEqual(got, status, content)
        responses = operation["responses"]
        kinds = strict(responses.get(str(status)) or responses["default"])["content"]
        if "application/json" in kinds:
            jsonschema.Draft4Validator(kinds["application/json"]["schema"]).validate(
                json.loads(content))
        if status == 200:
            self.answered.add(path)

    def test_the_description_is_valid_openapi(self):
        jsonschema.validate(OPENAPI, json.loads(OPENAPI_SCHEMA.read_text()))
        strict(OPENAPI["paths"])

    def test_every_route_answers_as_it_is_described(self):
        manifests = DATA / "kubernetes"
        pod, ray, shop = ((manifests / f"{name}.yaml").read_bytes()
                          for name in ("pod", "ray-cluster", "shop"))
        self.serve("-L", manifests / "nodes.yaml", "--pods", manifests / "pods.yaml",
                   "--objects", manifests / "queues.yaml", "-F", "rv1_nosched")
        for body in (pod, ray, pod_object("huge", {"cpu": "9999"}, "")):
            for target in ("/v1/explain", "/v1/candidates", "/v1/match?op=without_allocating"):
                self.ask(target, body)
        self.ask("/v1/check", shop)
        for target in ("/v1/check", "/v1/explain", "/v1/submit"):
            self.ask(target, (manifests / "job.yaml").read_bytes())
        self.ask("/v1/queue")
        for target in ("/v1/drain?nodes=cpu-east-1", "/v1/drain?each=node", "/v1/pending",
                       "/v1/find?expression=status%3Dup", "/v1/status", "/v1/status?id=1",
                       "/v1/renew?id=1&ttl=1h", "/v1/cancel?id=1", "/healthz", "/readyz",
                       "/metrics", "/v1/quota"):
            self.ask(target)
        self.ask("/v1/cancel?id=1", status=404)
        self.serve("-L", manifests / "nodes.yaml")
        job = self.service.ask("POST", "/v1/submit?runtime=60", ray)["id"]
        for _ in range(8):
            self.ask("/v1/submit?runtime=60", ray)
        for target in (f"/v1/resize?id={job}&by=1", "/v1/queue", "/v1/advance?by=idle", "/v1/stat"):
            self.ask(target)

        api = self.enterContext(stand_in([node_object("n", {"cpu": "1"})], self.folder))
        self.serve("--kubeconfig", api.kubeconfig)
        for uid in "ab":
            member = pod_object(uid, {"cpu": "1"}, "")
            member["metadata"]["uid"] = uid
            self.ask("/extender/filter", {"Pod": member, "NodeNames": ["n"]})
        self.ask("/extender/preempt",
                 {"Pod": member, "NodeNameToMetaVictims": {"n": {"Pods": [{"UID": "a"}]}}})
        self.ask("/extender/filter", b"{}")
        self.ask("/v1/explain", member)
        self.ask("/v1/status")
        self.ask("/v1/status?pod=a")
        self.ask("/v1/advance?by=1", status=409)
        self.assertEqual(self.answered, set(OPENAPI["paths"]))

    def test_a_booking_expires_unasked(self):
        self.serve()
        self.ask("/v1/match?ttl=1", pod_object("p", {"cpu": "1"}, ""))
        self.service.wait_for("the expiry", lambda: "has expired" in self.service.log.read_text())
        self.assertEqual(self.service.ask("GET", "/v1/status")["jobs"], [])

    def test_stalled_clients_and_endless_headers_cost_little(self):
        health = free_port()
        self.serve("--health", str(health), "--request-timeout", "3600")

        def connect():
            return self.enterContext(
                socket.create_connection((HOST, self.service.port), PATIENCE_SECONDS))

        line = b"X-Padding: " + b"a" * 987 + b"\r\n"
        for lines in [300] * 100 + [30_000]:
            with suppress(ConnectionError):
                connect().sendall(b"GET /healthz HTTP/1.1\r\n" + line * lines)
        for _ in range(100):
            connect().sendall(b"GET /healthz HTTP/1.1\r\n" + line * 15)
        began = time.monotonic()
        for port in (self.service.port, health):
            with closing(HTTPConnection(HOST, port, PATIENCE_SECONDS)) as client:
                client.request("GET", "/healthz")
                self.assertEqual(client.getresponse().read(), b"ok\n")
        answered, peak = time.monotonic(), self.service.peak_bytes()
        self.service.process.terminate()
        self.assertEqual(self.service.process.wait(PATIENCE_SECONDS), 0)
        print(f"health in {answered - began:.3f} s, a peak of {peak / 1e6:.0f} MB, "
              f"and the end in {time.monotonic() - answered:.1f} s", end=" ", flush=True)
        self.assertLess(peak, 64e6)


if __name__ == "__main__":
    unittest.main(verbosity=2)
