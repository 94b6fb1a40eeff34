"""A real etcd, kube-apiserver and kube-scheduler on 127.0.0.1. There are no kubelets."""

import base64
import http.client
import json
import os
import re
import secrets
import shutil
import ssl
import subprocess
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from measure import DATA, ROOT
from servers import (HOST, PATIENCE_SECONDS, Json, Process, Service, free_port, read_metrics,
                     write_kubeconfig)

NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/resource-query"
SERVERS = ("etcd", "etcdctl", "kube-apiserver", "kube-scheduler")
SHIPPED = DATA / "service"
# The most that etcd takes in one transaction.
ETCD_BATCH = 128


def find_server(name: str) -> str:
    """Its path, or "" if it is not installed."""
    return shutil.which(name, path=f"{os.environ['PATH']}:{ROOT}/build/kube/bin") or ""


def missing_servers() -> list[str]:
    return [name for name in SERVERS if not find_server(name)]


def connect(port: int, authority: Path) -> http.client.HTTPSConnection:
    return http.client.HTTPSConnection(HOST, port, timeout=PATIENCE_SECONDS,
                                       context=ssl.create_default_context(cafile=authority))


def scheduler_config(name: str, service: Service | None) -> str:
    """The shipped one under that name or, without a service, the default."""
    shipped = (SHIPPED / "scheduler-config.yaml").read_text()
    config = shipped.replace("schedulerName: resource-query", f"schedulerName: {name}")
    if service:
        return config.replace(":8470/", f":{service.port}/")
    return with_default_sampling(config.partition("extenders:")[0])


def with_default_sampling(config: str) -> str:
    return config.replace("percentageOfNodesToScore: 100", "")


class Scheduler(Process):
    def __init__(self, config: str, kubeconfig: Path) -> None:
        self.port = free_port()
        self.folder = kubeconfig.parent / f"scheduler-{self.port}"
        self.folder.mkdir()
        connection = {"kubeconfig": str(kubeconfig), "qps": 5000, "burst": 5000}
        (self.folder / "config").write_text(f"{config}\nclientConnection: {json.dumps(connection)}")
        super().__init__(
            [find_server("kube-scheduler"), "--config=config", f"--bind-address={HOST}",
             f"--secure-port={self.port}", "--cert-dir=.",
             "--authorization-always-allow-paths=/metrics"], self.folder / "kube-scheduler.log")

    def metrics(self) -> dict[str, float]:
        with closing(connect(self.port, self.folder / "kube-scheduler.crt")) as connection:
            connection.request("GET", "/metrics")
            return read_metrics(connection.getresponse().read().decode())


class ControlPlane:
    def __init__(self, folder: Path, running: ExitStack) -> None:
        self.folder, self.port = folder, free_port()
        self.authority = folder / "certs" / "apiserver.crt"
        self.admin_token, scheduler_token = secrets.token_hex(), secrets.token_hex()
        # Set by admit_service.
        self.service_token = ""
        (folder / "tokens.csv").write_text(f"{self.admin_token},admin,1,system:masters\n"
                                           f"{scheduler_token},system:kube-scheduler,2\n")
        self.scheduler_kubeconfig = write_kubeconfig(folder / "scheduler.kubeconfig", self.port,
                                                     self.authority, scheduler_token)
        subprocess.run(["openssl", "genrsa", "-out", folder / "accounts.key", "2048"],
                       check=True, capture_output=True)
        self.etcd_port = free_port()
        clients, peers = (f"http://{HOST}:{port}" for port in (self.etcd_port, free_port()))
        self.etcd = running.enter_context(Process(
            [find_server("etcd"), "--data-dir=etcd", f"--listen-client-urls={clients}",
             f"--advertise-client-urls={clients}", f"--listen-peer-urls={peers}",
             f"--initial-advertise-peer-urls={peers}", f"--initial-cluster=default={peers}",
             "--unsafe-no-fsync"],
            folder / "etcd.log"))
        self.api_server = running.enter_context(Process(
            [find_server("kube-apiserver"), f"--etcd-servers={clients}", f"--bind-address={HOST}",
             f"--advertise-address={HOST}", f"--secure-port={self.port}", "--cert-dir=certs",
             "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
             f"--service-account-issuer=https://{HOST}", "--service-account-key-file=accounts.key",
             "--service-account-signing-key-file=accounts.key",
             "--service-cluster-ip-range=10.96.0.0/24", "--endpoint-reconciler-type=none",
             "--shutdown-watch-termination-grace-period=5s",
             # Both wait for controllers, of which there are none.
             "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"],
            folder / "kube-apiserver.log"))
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        paths = ["/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"]
        self.api_server.wait_for("the API server", lambda: [self.call("GET", p) for p in paths])

    def calls(self, method: str, path: str, bodies: Iterable[str | None]) -> bytes:
        """Returns the last answer. A body is YAML, or JSON."""
        content = b""
        with closing(connect(self.port, self.authority)) as connection:
            for body in bodies:
                kind = "json" if body is None or body.startswith("{") else "yaml"
                if method == "PATCH":
                    kind = "merge-patch+json"
                connection.request(method, path, body, {
                    "Authorization": f"Bearer {self.admin_token}",
                    "Content-Type": f"application/{kind}"})
                reply = connection.getresponse()
                content = reply.read()
                if reply.status >= 300:
                    raise ConnectionError(f"{method} {path}: {reply.status} {content.decode()}")
        return content

    def call(self, method: str, path: str, body: str | None = None) -> bytes:
        return self.calls(method, path, [body])

    def create(self, path: str, objects: Sequence[Json], lanes: int = 1) -> None:
        """In order, if there is one lane."""
        with ThreadPoolExecutor(lanes) as pool:
            list(pool.map(lambda i: self.calls("POST", path, map(json.dumps, objects[i::lanes])),
                          range(lanes)))

    def store(self, folder: str, objects: Sequence[Json]) -> None:
        """Writes them straight into etcd, which is far quicker, and passes no admission."""
        def put(item: Json) -> Json:
            metadata = item["metadata"] | {"uid": str(uuid.uuid4())}
            texts = (f"/registry/{folder}/{metadata['name']}",
                     json.dumps(item | {"metadata": metadata}))
            key, value = (base64.b64encode(text.encode()).decode() for text in texts)
            return {"requestPut": {"key": key, "value": value}}
        with closing(http.client.HTTPConnection(HOST, self.etcd_port, PATIENCE_SECONDS)) as etcd:
            for first in range(0, len(objects), ETCD_BATCH):
                puts = list(map(put, objects[first:first + ETCD_BATCH]))
                etcd.request("POST", "/v3/kv/txn", json.dumps({"success": puts}))
                if not json.load(etcd.getresponse()).get("succeeded"):
                    raise ConnectionError(f"etcd has refused some {folder}")

    def etcdctl(self, *words: str) -> str:
        command = [find_server("etcdctl"), f"--endpoints={HOST}:{self.etcd_port}", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True,
                              env={"LANG": "C"}).stdout

    def apply(self, manifest: Path, is_trial: bool = False) -> None:
        for document in manifest.read_text().split("\n---\n"):
            version, kind = (re.findall(f"^{key}: (.*)", document, re.M)[0]
                             for key in ("apiVersion", "kind"))
            space = "" if kind.startswith("Cluster") else "/namespaces/kube-system"
            self.call("POST", f"/{'apis' if '/' in version else 'api'}/{version}{space}/"
                      f"{kind.lower()}s?fieldValidation=Strict{'&dryRun=All' if is_trial else ''}",
                      document)

    def pods(self) -> list[Json]:
        return list(json.loads(self.call("GET", PODS))["items"])

    def delete_pods(self, selector: str = "") -> None:
        self.call("DELETE", f"{PODS}?gracePeriodSeconds=0&labelSelector={selector}")

    def admit_service(self, manifest: str = "rbac.yaml", account: str = "resource-query") -> Path:
        """Applies the shipped role, and returns a kubeconfig that has no more than it."""
        self.apply(SHIPPED / manifest)
        request = self.call("POST", f"/api/v1/namespaces/kube-system/serviceaccounts/{account}"
                            "/token", json.dumps({"spec": {"expirationSeconds": 86400}}))
        self.service_token = json.loads(request)["status"]["token"]
        return write_kubeconfig(self.folder / f"{account}.kubeconfig", self.port, self.authority,
                                self.service_token)

    def admit_scheduler(self) -> Path:
        return self.admit_service("scheduler.yaml", "resource-query-scheduler")

    def scheduler(self, config: str) -> Scheduler:
        return Scheduler(config, self.scheduler_kubeconfig)


@contextmanager
def control_plane(folder: Path) -> Iterator[ControlPlane]:
    with ExitStack() as running:
        yield ControlPlane(folder, running)
