"""Fills the example cluster to the brim, at each level of detail."""

from matching import peer_header, peer_microseconds, run_matches
from measure import DATA, Bench
from plot import line_chart

LEVELS = {"high": "pod.yaml", "medium": "pod-medium-lod.yaml", "low": "pod-low-lod.yaml"}


def run(bench: Bench) -> None:
    rows = []
    curves = {}
    for level, pod in LEVELS.items():
        machine = DATA / f"kube-{level}-lod.graphml"
        vertices = int(bench.run("-L", machine, "-e", times=1).figures("Vertex Count:")[0])
        for policy in ("first", "low"):
            filled = run_matches(bench, machine, policy, [f"fill {DATA / pod}"], times=9)
            jobs = filled.stat["matched"]["count"]
            bands = [((band["from"] + band["to"]) / 2, band["median"] * 1e6)
                     for band in filled.stat["by_load"]]
            curves[f"{level} detail, {policy}"] = bands
            row: list[object] = [level, vertices, policy, jobs, filled.microseconds(),
                                 *(time for _, time in bands)]
            # Only our own program can share out a pool.
            if level == "low":
                row += ["-"] * len(peer_header(bench, "mean"))
            else:
                commands = [f"match allocate {DATA / pod}"] * jobs
                row += peer_microseconds(bench, machine, policy, commands)
            rows.append(row)
    bench.table("Filling 29 nodes: microseconds a match, and the median by load",
                ["detail", "vertices", "policy", "pods", "mean", "0-30%", "30-60%", "60-80%",
                 "80-100%", *peer_header(bench, "mean")], rows)
    line_chart(bench.results / "fill.svg", "Filling 29 nodes", "load, %",
               "median match, microseconds", curves)
