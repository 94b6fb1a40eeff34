"""Filling one instance, and the same nodes as nested instances on threads."""

import os
import statistics

from inputs import jobspec, machine, on_a_socket, racks, sockets
from measure import Bench


def run(bench: Bench) -> None:
    cluster = machine(bench, racks(20_000, sockets()))
    job = jobspec(bench, on_a_socket(1, core=2))
    parts = os.cpu_count() or 1
    ways = {"one instance": f"fill {job}",
            f"{parts} instances on threads": f"instance split {parts}; fill --parallel {job}"}
    seconds = {}
    for way, commands in ways.items():
        runs = [bench.run("-L", cluster, "-e", stdin=commands + "\n", times=1) for _ in range(5)]
        seconds[way] = statistics.median(run.figures("ELAPSE=")[0] for run in runs)
    bench.table("Filling 20,000 nodes with 480,000 jobs", ["", "seconds", "gain"],
                [[way, time, seconds["one instance"] / time] for way, time in seconds.items()])
