"""Load time and memory, from a recipe and from JGF."""

from inputs import machine, racks, sockets
from matching import peer_header, run_peer
from measure import Bench
from plot import line_chart

NODES = [150, 1_600, 16_000, 160_000]
# Ten times as much JGF would be gigabytes.
MOST_NODES_IN_JGF = 16_000


def run(bench: Bench) -> None:
    rows: list[list[object]] = []
    curves: dict[str, list[tuple[float, float]]] = {}
    for size in NODES:
        files = {"grug": machine(bench, racks(size, sockets()))}
        if size <= MOST_NODES_IN_JGF:
            files["jgf"] = bench.scratch / "machine.json"
            bench.run("-L", files["grug"], "-F", "jgf", "-t", bench.scratch / "found", "-e",
                      "find status=up", times=1)
            with (bench.scratch / "found").open() as found:
                files["jgf"].write_text(next(line for line in found if line.startswith("{")))
        for name, path in files.items():
            ours = bench.run("-L", path, "-e")
            vertices = int(ours.figures("Vertex Count:")[0])
            curves.setdefault(name, []).append((vertices, ours.seconds * 1e3))
            row = [name, vertices, path.stat().st_size / 1e6, ours.seconds * 1e3, ours.peak_mb]
            peer = run_peer(bench, path, "first", [], "-f", name) if "jgf" in files else None
            if peer is not None:
                curves.setdefault(f"peer, {name}", []).append((vertices, peer.seconds * 1e3))
                row += [peer.seconds * 1e3, peer.peak_mb]
            elif bench.peer is not None:
                row += ["-", "-"]
            rows.append(row)
    bench.table("Loading, as a whole process",
                ["format", "vertices", "file MB", "ms", "peak MB",
                 *peer_header(bench, "ms", "peak MB")], sorted(rows, key=lambda row: str(row[0])))
    line_chart(bench.results / "loading.svg", "Loading", "vertices", "milliseconds", curves,
               log_x=True, log_y=True)
