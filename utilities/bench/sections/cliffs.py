"""The workloads on which a matcher is apt to fall off a cliff."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inputs import Level, churn, jobspec, machine, nodes, on_a_socket, racks, slots, sockets
from matching import run_matches
from measure import Bench

NODES = 10_000
POLICIES = ["first", "high", "lonode"]


@dataclass
class Case:
    name: str
    machine: Path
    commands: list[str]
    options: tuple[str, ...] = ()
    timed: str = "matched"


def cases(bench: Bench) -> Iterator[Case]:
    plain = machine(bench, racks(NODES, sockets()))
    small = [jobspec(bench, on_a_socket(1, core=4)), jobspec(bench, slots(4, core=3, gpu=1)),
             jobspec(bench, nodes(2, slots(1, core=30)))]
    usual = churn(small, 3000, 1000)
    yield Case("small jobs come and go", plain, usual)

    hog = jobspec(bench, nodes(99, Level("socket", 2, [slots(1, core=22)])))
    hogs = [f"match allocate {hog}"] * 100 + ["stat reset"]
    yield Case("nearly full", plain, hogs + churn(small, 3000, 30, 101))
    yield Case("large and busy", plain, churn(small, 10_000, 4000))
    too_wide = [jobspec(bench, on_a_socket(101, core=3)), jobspec(bench, slots(1, core=49))]
    yield Case("cannot fit", plain, hogs + [f"match allocate {job}" for job in too_wide] * 500,
               timed="failed")
    yield Case("ids across the machine", machine(bench, racks(NODES, sockets(id_scope=3))), usual)

    shapes = [jobspec(bench, shape) for count in (1, 2, 3, 4, 5) for cores in range(1, 21)
              for shape in (on_a_socket(count, core=cores), slots(count, core=cores),
                            slots(count, core=cores, memory=32))]
    yield Case("300 request shapes", plain, churn(shapes, 6000, 1000))
    kinds = [Level("node", 10, contents, id_scope=1) for contents in (
        [sockets()], [Level("core", 64)], [Level("socket", 4, [Level("core", 12)])])]
    yield Case("mixed node kinds", machine(bench, Level("rack", NODES // 30, kinds)), usual)
    few = [jobspec(bench, request, more="constraints: {hostlist: ['node[5000-5999]']}")
           for request in (on_a_socket(1, core=4), slots(4, core=3))]
    yield Case("constrained to a tenth", plain, churn(few, 3000, 1000))
    pools = [jobspec(bench, slots(2, core=2, memory=units)) for units in (3, 10, 40)]
    yield Case("divisible pools", plain, churn(pools, 3000, 1000), ("--divisible=memory",))
    ranged = [jobspec(bench, slots(count, core="2-8")) for count in (1, 4)]
    yield Case("slots with a range", plain, churn(ranged, 3000, 1000))
    wide = [jobspec(bench, slots(count, core=30)) for count in (1, 4)]
    yield Case("slots wider than a socket", plain, churn(wide, 3000, 1000))
    yield Case("10 million vertices", machine(bench, racks(160_000, sockets())), usual)


def long_runs(bench: Bench) -> None:
    cluster = machine(bench, racks(1000, Level("core", 16)))
    dice = random.Random(1)
    jobs = [jobspec(bench, nodes(count, slots(1, core=16)), duration)
            for count in (1, 4, 16, 64) for duration in (600, 3600, 7000)]
    backlog = [f"match allocate_orelse_reserve {dice.choice(jobs)}" for _ in range(100_000)]
    runs = {"100,000 reservations": backlog,
            "100,000 allocate-and-cancel cycles": churn(jobs[:6], 100_000, 100),
            "1,000,000 cycles": churn(jobs[:6], 1_000_000, 100)}
    rows = []
    for name, commands in runs.items():
        done = run_matches(bench, cluster, "first", commands, times=1)
        rows.append([name, done.microseconds(), done.run.seconds, done.run.peak_mb])
    bench.table("Long runs on 1,000 nodes",
                ["", "microseconds a match", "seconds", "peak MB"], rows)


def run(bench: Bench) -> None:
    rows = [[case.name, *(run_matches(bench, case.machine, policy, case.commands, *case.options,
                                      times=1).microseconds(case.timed) for policy in POLICIES)]
            for case in cases(bench)]
    bench.table("Hard cases on 10,000 nodes: microseconds a match", ["", *POLICIES], rows)
    long_runs(bench)
