"""--kubeconfig without --serve, and the kubectl plugin, against an API server of our own."""

import json
import os
import ssl
import subprocess
import tempfile
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from servers import HOST, PATIENCE_SECONDS, node_object, pod_object

PROGRAM = Path(os.environ.get("RQ_BUILD", "build"), "resource-query").resolve()
NAME = "api.example.com"


class Lists(BaseHTTPRequestHandler):
    """Has a page for each of three nodes, and no other object."""

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        kind = url.path.rpartition("/")[2]
        server.calls.append((kind, time.monotonic()))
        page = int(parse_qs(url.query).get("continue", ["0/"])[0].rstrip("/"))
        nodes = [node_object(f"n{page}", {"cpu": "1"})] if kind == "nodes" else []
        more = f"{page + 1}/" if nodes and page < 2 else ""
        body = json.dumps({"kind": "NodeList", "metadata": {"continue": more}, "items": nodes})
        is_known = self.headers["Authorization"] == "Bearer secret" or self.request.getpeercert()
        refusals = server.refusals.get(kind)
        status = 401 if not is_known else refusals.pop() if refusals else 200
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class ReadOnceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj "
                       f"/CN={NAME} -addext subjectAltName=DNS:{NAME}".split(),
                       cwd=cls.folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cls.folder / "cert", cls.folder / "key")
        tls.load_verify_locations(cls.folder / "cert")
        tls.verify_mode = ssl.CERT_OPTIONAL
        tls.sni_callback = lambda _, name, __: cls.server.names.add(name)
        cls.server = cls.enterClassContext(ThreadingHTTPServer((HOST, 0), Lists))
        cls.server.socket = tls.wrap_socket(cls.server.socket, server_side=True)
        threading.Thread(target=cls.server.serve_forever, daemon=True).start()
        (cls.folder / "token").write_text("secret\n")
        (cls.folder / "it's a pod").write_text(json.dumps(pod_object("p", {"cpu": "1"}, "")))
        (cls.folder / "kubectl-resource_query").symlink_to(PROGRAM)

    def setUp(self):
        self.server.calls, self.server.refusals, self.server.names = [], {}, set()

    def run_as(self, user, *words, program=PROGRAM):
        cluster = {"server": f"https://{HOST}:{self.server.server_port}",
                   "certificate-authority": "cert", "tls-server-name": NAME}
        (self.folder / "config").write_text(json.dumps({
            "current-context": "own", "clusters": [{"name": "c", "cluster": cluster}],
            "contexts": [{"name": name, "context": {"cluster": "c", "user": name}}
                         for name in ("own", "other")],
            "users": [{"name": "own", "user": user},
                      {"name": "other", "user": {"token": "wrong"}}]}))
        done = subprocess.run(
            [program, *words], cwd=self.folder, stdin=subprocess.DEVNULL, text=True,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "KUBECONFIG": "config"},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS)
        return done.returncode, done.stdout

    def candidates(self, user, *words):
        return self.run_as(user, "--kubeconfig", "config", *words, "-e", 'candidates "it\'s a pod"')

    def plugin(self, script):
        return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh",
                         "args": ["-c", script], "provideClusterInfo": True}}

    def test_each_kind_of_credential_reads_every_page(self):
        keys = {"clientCertificateData": (self.folder / "cert").read_text(),
                "clientKeyData": (self.folder / "key").read_text()}
        (self.folder / "keys").write_text(json.dumps({"status": keys}))
        told = f'printenv KUBERNETES_EXEC_INFO | grep -q {NAME} && echo "status: {{token: secret}}"'
        for user in [{"token": "secret"}, {"tokenFile": "token"}, self.plugin(told),
                     {"client-certificate": "cert", "client-key": "key"}, self.plugin("cat keys")]:
            self.assertEqual(self.candidates(user), (0, "n0\nn1\nn2\n"), user)
        self.assertEqual(self.server.names, {NAME})

    def test_a_plugin_that_fails_is_named_and_its_output_is_not_shown(self):
        for user, cause in [(self.plugin("exit 1"), "the exec plugin 'sh' has failed"),
                            (self.plugin("echo '[secret'"), "is no ExecCredential"),
                            ({"exec": {"apiVersion": "v1", "command": "./absent",
                                       "installHint": "Install it."}}, "Install it.")]:
            status, output = self.candidates(user)
            self.assertEqual(status, 1)
            self.assertIn(cause, output)
            self.assertNotIn("secret", output)
        self.assertEqual(self.server.calls, [])

    def test_a_context_can_be_chosen(self):
        self.assertIn("does not accept",
                      self.candidates({"token": "secret"}, "--context", "other")[1])
        self.assertIn("no context 'x'", self.candidates({"token": "secret"}, "--context", "x")[1])

    def test_it_waits_as_long_as_it_is_told(self):
        self.server.refusals = {"pods": [429]}
        self.assertEqual(self.candidates({"token": "secret"}), (0, "n0\nn1\nn2\n"))
        first, second = (when for kind, when in self.server.calls if kind == "pods")
        self.assertGreaterEqual(second - first, 1)

    def test_a_forbidden_kind_makes_only_what_depends_on_it_unknown(self):
        for kind, status in [("resourcequotas", 3), ("pods", 3), ("csinodes", 0), ("nodes", 1)]:
            self.server.refusals = {kind: [403]}
            outcome = self.run_as({"token": "secret"}, "--kubeconfig", "config",
                                  "-e", 'check "it\'s a pod"')
            self.assertEqual(outcome[0], status, outcome)
            self.assertIn(kind, outcome[1])

    def test_only_the_plugin_reads_the_cluster_of_kubectl_unasked(self):
        self.assertEqual(self.run_as({"token": "secret"}, "-e", "stat")[0], 0)
        self.assertEqual(self.server.calls, [])
        plugin = self.folder / "kubectl-resource_query"
        self.assertEqual(self.run_as({"token": "secret"}, "check", "it's a pod", program=plugin),
                         (0, "default/p: 1 of 1 pod\n"))
        self.assertIn("does not accept", self.run_as(
            {"token": "secret"}, "pending", "--context", "other", program=plugin)[1])


if __name__ == "__main__":
    unittest.main(verbosity=2)
