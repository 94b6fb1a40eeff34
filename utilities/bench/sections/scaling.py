"""How a match's time grows with the machine, and with the backlog."""

import random
import statistics
from pathlib import Path

from inputs import Level, jobspec, machine, nodes, on_a_socket, racks, slots, sockets
from matching import peer_microseconds, run_matches
from measure import Bench
from plot import line_chart

NODES = [100, 1_000, 10_000, 100_000]
BACKLOGS = [100, 1_000, 10_000]
# Beyond these a peer would take minutes.
PEER_NODES, PEER_BACKLOG = 1_000, 100
TIMED = 200

Curves = dict[str, list[tuple[float, float]]]


def report(bench: Bench, name: str, title: str, sizes: list[int], curves: Curves) -> None:
    rows = [[label, *(time for _, time in points), *["-"] * (len(sizes) - len(points))]
            for label, points in curves.items()]
    bench.table(f"{title}: microseconds a match", [name, *(f"{n:,}" for n in sizes)], rows)
    line_chart(bench.results / f"{name}.svg", title, name, "microseconds a match", curves,
               log_x=True, log_y=True)


def curve(bench: Bench, policy: str, runs: dict[int, tuple[Path, list[str]]],
          rounds: int) -> list[tuple[float, float]]:
    """The sizes take turns, so that a slow spell of the machine does not fall on just one."""
    times = [[run_matches(bench, cluster, policy, commands, times=1).microseconds()
              for cluster, commands in runs.values()] for _ in range(rounds)]
    return [(size, statistics.median(own)) for size, own in zip(runs, zip(*times))]


def by_nodes(bench: Bench) -> None:
    commands = [f"match allocate {jobspec(bench, on_a_socket(1, core=4, gpu=1))}"] * 400
    runs = {size: (machine(bench, racks(size, sockets())), commands) for size in NODES}
    curves = {policy: curve(bench, policy, runs, 15) for policy in ("first", "lonode", "high")}
    for size in NODES:
        if size <= PEER_NODES:
            for time in peer_microseconds(bench, runs[size][0], "lonode", commands[:50]):
                curves.setdefault("peer, lonode", []).append((size, time))
    report(bench, "nodes", "One allocation, by the machine's size", NODES, curves)


def reservations(jobs: list[Path], count: int) -> list[str]:
    dice = random.Random(count)
    return [f"match allocate_orelse_reserve {dice.choice(jobs)}" for _ in range(count)]


def by_backlog(bench: Bench) -> None:
    cluster = machine(bench, racks(1000, Level("core", 16)))
    dice = random.Random(1)

    def job(cores: int, duration: int) -> Path:
        return jobspec(bench, nodes(dice.choice([8, 30, 100, 400]), slots(1, core=cores)), duration)

    hours = [600, 1800, 3600, 14400]
    kinds = {
        "whole nodes": ("firstnodex", [job(16, dice.choice(hours)) for _ in range(30)]),
        "shared nodes": ("first", [job(dice.randint(2, 14), dice.choice(hours))
                                   for _ in range(30)]),
        "shared, every duration": ("first", [job(dice.randint(2, 14), dice.randint(300, 14400))
                                             for _ in range(2000)]),
    }
    curves: Curves = {}
    for label, (policy, jobs) in kinds.items():
        timed = ["stat reset", *reservations(jobs, TIMED)]
        runs = {depth: (cluster, reservations(jobs, depth) + timed) for depth in BACKLOGS}
        curves[label] = curve(bench, policy, runs, 5)
    policy, jobs = kinds["whole nodes"]
    for time in peer_microseconds(bench, cluster, policy, reservations(jobs, PEER_BACKLOG)):
        curves["peer, whole nodes"] = [(PEER_BACKLOG, time)]
    report(bench, "backlog", "One reservation on 1,000 nodes, by the jobs ahead", BACKLOGS, curves)


def run(bench: Bench) -> None:
    by_nodes(bench)
    by_backlog(bench)
