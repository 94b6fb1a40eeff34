"""Whole-process rates of `replay`: on a made-up trace, and on real ones where they are at hand."""

import json
import os
import random
from pathlib import Path

import inputs
from measure import ROOT, Bench

POLICIES = ["fcfs", "easy", "conservative"]
CORES = 100


def made_up_trace(bench: Bench, jobs: int) -> Path:
    """Loads the machine to about three quarters, with estimates up to five times too long."""
    dice = random.Random(1)
    lines = [f"; MaxProcs: {CORES}"]
    submit = 0.0
    for job in range(1, jobs + 1):
        size, run_time = 2 ** dice.randrange(7), int(10 ** dice.uniform(1, 4.5))
        estimate = int(run_time * dice.uniform(1, 5))
        known = f"{job} {int(submit)} -1 {run_time} {size} -1 -1 {size} {estimate}"
        lines.append(known + " -1" * 9)
        submit += dice.expovariate(1 / 950)
    return bench.write("made-up.swf", "\n".join(lines) + "\n")


def row(bench: Bench, trace: Path, policy: str, machine: Path | None, times: int) -> list[object]:
    options: list[str | Path] = ["-L", machine] if machine else []
    done = bench.run(*options, "-e", f"replay '{trace}' --policy {policy} --json", times=times)
    figures = json.loads(done.stdout)["overall"]
    return [trace.name.split(".")[0], policy, "resources" if machine else "count", figures["jobs"],
            done.seconds, figures["jobs"] / done.seconds, done.peak_mb,
            f"{figures['mean_bounded_slowdown']:.3f}"]


def run(bench: Bench) -> None:
    flat = inputs.machine(bench, inputs.nodes(1, inputs.Level("core", CORES)))
    real = Path(os.environ.get("RQ_SHARED", ROOT.parent / "shared")) / "replay/traces"
    traces = [made_up_trace(bench, 30_000), real / "KTH-SP2.swf.gz"]
    rows = [row(bench, trace, policy, machine, 3) for trace in traces if trace.exists()
            for machine in (None, flat) for policy in POLICIES]
    if (real / "RICC.swf.gz").exists():
        rows += [row(bench, real / "RICC.swf.gz", policy, None, 1) for policy in ("fcfs", "easy")]
    else:
        print(f"{real} has no RICC.swf.gz; RQ_SHARED names the folder that holds replay/traces")
    bench.table("Trace replay, whole process",
                ["trace", "policy", "reserves", "jobs", "seconds", "jobs a second", "peak MB",
                 "bounded slowdown"], rows)
