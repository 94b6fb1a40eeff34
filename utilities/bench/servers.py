"""Servers on 127.0.0.1, our own among them, for the benchmark and for `make check-kube`."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

HOST = "127.0.0.1"
# Far more than anything takes, yet well short of kube-scheduler's five-minute sweep.
PATIENCE_SECONDS = 150


def wait_for(what: str, look: Callable[[], T | None], pause: float = 0.05) -> T:
    """The first result of `look` that is true. A server that is not there yet counts as false."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            if result := look():
                return result
        except OSError:
            pass
        time.sleep(pause)
    raise TimeoutError(f"gave up waiting for {what}")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def read_metrics(text: str) -> dict[str, float]:
    """Prometheus's samples, by name and labels."""
    samples = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, _, value in samples}


def write_kubeconfig(path: Path, port: int, authority: Path, user: str | Json) -> Path:
    """`user` is a token, or all of the user's entry."""
    cluster = {"server": f"https://{HOST}:{port}", "certificate-authority": str(authority)}
    path.write_text(json.dumps({
        "apiVersion": "v1", "kind": "Config", "current-context": "local",
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "local", "user": {"token": user} if isinstance(user, str) else user}]}))
    return path


class Process:
    """A program with its output in a file. It ends with its `with` block, or with this process."""

    def __init__(self, command: Sequence[str | Path], log: Path) -> None:
        tie = shutil.which("setpriv")
        self.command = [*([tie, "--pdeathsig", "KILL"] if tie else []), *command]
        self.log = log
        self.start()

    def start(self) -> None:
        # Without our environment, it can find no cluster but the one that it is given.
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env={"LANG": "C"}, cwd=self.log.parent)

    def wait_for(self, what: str, look: Callable[[], T | None], pause: float = 0.05) -> T:
        def look_if_alive() -> T | None:
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.log.stem} has ended:\n{self.log.read_text()[-2000:]}")
            return look()
        return wait_for(what, look_if_alive, pause)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def resident_bytes(self) -> int:
        sizes = Path(f"/proc/{self.process.pid}/smaps_rollup").read_text()
        return 1024 * int(sizes.split("Rss:")[1].split()[0])

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])

    def processor_seconds(self) -> float:
        """Of all its threads, in its own code and in the kernel."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class Service(Process):
    """`resource-query --serve`, and a client that adds as little time as Python can."""

    def __init__(self, program: Path, arguments: Sequence[str | Path], folder: Path) -> None:
        self.port = free_port()
        self.connection: socket.socket | None = None
        self.last_used = 0.0
        super().__init__([program, "--serve", str(self.port), *arguments],
                         folder / f"service-{self.port}.log")

    def wait_until_ready(self) -> None:
        self.wait_for("the service", lambda: self.call("GET", "/readyz")[0] == 200)

    def kill(self) -> None:
        super().kill()
        self.disconnect()

    def disconnect(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def call(self, method: str, target: str, body: bytes = b"") -> tuple[int, bytes]:
        # The service closes a connection that is idle.
        if not self.connection or time.monotonic() - self.last_used > 1:
            self.disconnect()
            self.connection = socket.create_connection((HOST, self.port), PATIENCE_SECONDS)
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.last_used = time.monotonic()
        self.connection.sendall(
            f"{method} {target} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = b""
        while more := self.connection.recv(1 << 16):
            reply += more
            head, blank_line, content = reply.partition(b"\r\n\r\n")
            length = re.search(rb"Content-Length: (\d+)", head)
            if blank_line and length and len(content) == int(length[1]):
                return int(head.split(None, 2)[1]), content
        self.disconnect()
        raise ConnectionError("the service closed the connection")

    def ask(self, method: str, target: str, body: bytes = b"") -> Json:
        status, content = self.call(method, target, body)
        if status != 200:
            raise RuntimeError(f"{target}: {status} {content.decode()}")
        answer: Json = json.loads(content)
        return answer

    def metrics(self) -> dict[str, float]:
        return read_metrics(self.call("GET", "/metrics")[1].decode())

    def wait_for_pods(self, state: str, count: int) -> None:
        name = f'resource_query_pods{{state="{state}"}}'
        wait_for(f"{count} {state} pods", lambda: self.metrics().get(name) == count, 0.002)


def node_object(name: str, allocatable: Json, labels: Json | None = None) -> Json:
    labels = {"kubernetes.io/hostname": name, **(labels or {})}
    return {"metadata": {"name": name, "labels": labels},
            "status": {"allocatable": {"pods": "110", **allocatable}}}


def pod_object(name: str, limits: Json, scheduler: str, gang: str = "", size: int = 0) -> Json:
    metadata: Json = {"name": name, "namespace": "default"}
    if gang:
        metadata["labels"] = {"scheduling.x-k8s.io/pod-group": gang}
        metadata["annotations"] = {"kueue.x-k8s.io/pod-group-total-count": str(size)}
    container = {"name": "main", "image": "example.com/app:1", "resources": {"limits": limits}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata,
            "spec": {"schedulerName": scheduler, "terminationGracePeriodSeconds": 0,
                     "containers": [container]}}
