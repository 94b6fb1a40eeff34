"""What `best:N` costs and buys, between `first` and a full ranking."""

import re
import statistics

from inputs import churn, jobspec, machine, on_a_socket, racks, sockets
from matching import run_matches, script
from measure import Bench

POLICIES = ["first", "best:2", "best:8", "best:64", "best:1000", "low"]
JOBS = 3000


def run(bench: Bench) -> None:
    cluster = machine(bench, racks(1000, sockets()))
    shapes = [jobspec(bench, on_a_socket(count, core=cores))
              for count in (1, 2, 8) for cores in (2, 6, 12)]
    commands = churn(shapes, JOBS, 500)
    running = [job for job in range(1, JOBS + 1) if f"cancel {job}" not in commands]

    rows = []
    for policy in POLICIES:
        placed = bench.run("-L", cluster, "-P", policy, stdin=script(commands), times=1).stdout
        jobs = [[int(n) for n in re.findall(r"-node(\d+)\[", block)]
                for block in placed.split("INFO: JOBID=")[:JOBS]]
        in_use = {node for job in running for node in jobs[job - 1]}
        rows.append([policy, run_matches(bench, cluster, policy, commands).microseconds(),
                     statistics.fmean(node for job in jobs for node in job), len(in_use)])
    bench.table("3,000 jobs on 1,000 nodes, 500 at a time",
                ["policy", "microseconds a match", "mean node id", "nodes in use at the end"], rows)
