"""A match whose jobspec has to be read, beside one whose jobspec is known."""

import json
import time

from inputs import jobspec, machine, on_a_socket, racks, sockets
from matching import peer_header, peer_microseconds, run_matches
from measure import Bench

JOBS = 400
# A file that has only just been written is read again each time, in case it is still changing.
SETTLING_SECONDS = 2.1


def as_json(duration: int) -> str:
    slot = {"type": "slot", "count": 1, "label": "task", "with": [{"type": "core", "count": 2}]}
    return json.dumps({
        "version": 9999,
        "resources": [{"type": "node", "count": 1,
                       "with": [{"type": "socket", "count": 1, "with": [slot]}]}],
        "tasks": [{"command": ["app"], "slot": "task", "count": {"per_slot": 1}}],
        "attributes": {"system": {"duration": duration}}})


def run(bench: Bench) -> None:
    cluster = machine(bench, racks(50, sockets()))
    request = on_a_socket(1, core=2)
    same = jobspec(bench, request)
    files = {
        "the same file": [same] * JOBS,
        "new YAML, laid out like an earlier file": [jobspec(bench, request, 100 + i)
                                                    for i in range(JOBS)],
        "new YAML, laid out anew": [jobspec(bench, request, more=f"# {i}") for i in range(JOBS)],
        "new JSON": [bench.write_new("json", as_json(100 + i)) for i in range(JOBS)],
    }
    time.sleep(SETTLING_SECONDS)
    rows = []
    for label, paths in files.items():
        commands = [f"match allocate {path}" for path in paths]
        rows.append([label, run_matches(bench, cluster, "first", commands).microseconds(),
                     *peer_microseconds(bench, cluster, "first", commands)])
    # Any other input ends the sharing of one look, as a pause between two commands does.
    one_by_one = [line for _ in range(JOBS) for line in (f"match allocate {same}", f"cat {same}")]
    rows.insert(1, ["the same file, looked at each time",
                    run_matches(bench, cluster, "first", one_by_one).microseconds(),
                    *rows[0][2:]])
    bench.table("Reading the jobspec", ["each jobspec is", "microseconds a match",
                                        *peer_header(bench, "microseconds")], rows)
