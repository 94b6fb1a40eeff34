"""A stand-in for the API server, for clusters larger than a real one could make in a minute."""

import json
import ssl
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import parse_qs, urlsplit

from servers import HOST, Json, write_kubeconfig


class StandIn(ThreadingHTTPServer):
    """Lists the nodes and no pods, and then tells the pods' watch whatever it is given."""

    def __init__(self, nodes: Sequence[Json], folder: Path) -> None:
        super().__init__((HOST, 0), Handler)
        self.nodes = nodes
        self.events: dict[str, SimpleQueue[bytes]] = {
            name: SimpleQueue() for name in ("nodes", "pods", "namespaces", "poddisruptionbudgets")}
        certificate, key = folder / "stand-in.crt", folder / "stand-in.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key,
                        "-subj", "/CN=api", "-addext", f"subjectAltName=IP:{HOST}",
                        "-out", certificate], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.kubeconfig = write_kubeconfig(folder / "config", self.server_port, certificate, "-")

    def tell(self, event: str, pods: Sequence[str]) -> None:
        """Each pod is JSON text."""
        lines = "".join(f'{{"type":"{event}","object":{pod}}}\n' for pod in pods)
        self.events["pods"].put(lines.encode())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        resource, query = url.path.rpartition("/")[2], parse_qs(url.query)
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if "watch" in query:
            while events := self.server.events[resource].get():
                self.send_chunk(events)
            self.close_connection = True
            return
        items = self.server.nodes if resource == "nodes" else []
        start = int(query.get("continue", ["0"])[0])
        end = start + int(query["limit"][0])
        metadata = {"resourceVersion": "1", "continue": str(end) if end < len(items) else ""}
        self.send_chunk(json.dumps({"metadata": metadata, "items": items[start:end]}).encode())
        self.send_chunk(b"")

    def send_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def stand_in(nodes: Sequence[Json], folder: Path) -> Iterator[StandIn]:
    with StandIn(nodes, folder) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()
            for events in server.events.values():
                events.put(b"")
