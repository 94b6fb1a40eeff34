"""Machines, jobspecs and workloads, made to order."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from measure import Bench

KEYS = [("node", "root", "int", 0), ("node", "type", "string", ""),
        ("node", "basename", "string", ""), ("node", "size", "long", 1),
        ("node", "unit", "string", ""), ("node", "subsystem", "string", "containment"),
        ("edge", "e_subsystem", "string", "containment"),
        ("edge", "relation", "string", "contains"), ("edge", "rrelation", "string", "in"),
        ("edge", "gen_method", "string", "MULTIPLY"), ("edge", "multi_scale", "int", 1),
        ("edge", "id_scope", "int", 0), ("edge", "id_start", "int", 0),
        ("edge", "id_stride", "int", 1)]


@dataclass
class Level:
    """So many of a type, each with the same below it: in a machine, or in a request."""

    type: str
    # In a request it may be a range, such as "2-8".
    count: int | str
    below: list["Level"] = field(default_factory=list)
    size: int = 1
    # For a machine: over how many levels above it the ids run on.
    id_scope: int = 0


def graphml_data(**values: object) -> str:
    return "".join(f'<data key="{key}">{value}</data>' for key, value in values.items())


def machine(bench: Bench, *top: Level) -> Path:
    """A GRUG recipe of a cluster."""
    parts = [f'<node id="v">{graphml_data(root=1, type="cluster", basename="cluster")}</node>']

    def add(parent: str, levels: list[Level]) -> None:
        for i, level in enumerate(levels):
            vertex = graphml_data(type=level.type, basename=level.type, size=level.size)
            edge = graphml_data(multi_scale=level.count, id_scope=level.id_scope)
            parts.append(f'<node id="{parent}_{i}">{vertex}</node>')
            parts.append(f'<edge source="{parent}" target="{parent}_{i}">{edge}</edge>')
            add(f"{parent}_{i}", level.below)

    add("v", list(top))
    keys = [f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}">'
            f"<default>{default}</default></key>" for owner, name, kind, default in KEYS]
    return bench.write_new("graphml", "\n".join([
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">', *keys,
        '<graph id="bench" edgedefault="directed">', *parts, "</graph></graphml>\n"]))


def racks(nodes: int, *contents: Level) -> Level:
    return Level("rack", nodes // 50, [Level("node", 50, list(contents), id_scope=1)])


def sockets(id_scope: int = 0) -> Level:
    """What a typical node has."""
    return Level("socket", 2, [Level("core", 24, id_scope=id_scope), Level("gpu", 2),
                               Level("memory", 4, size=32)])


def entry_lines(entry: Level) -> list[str]:
    lines = [f"- type: {entry.type}", f"  count: {entry.count}"]
    if entry.type == "slot":
        lines.append("  label: task")
    if entry.below:
        lines += ["  with:", *("    " + line for one in entry.below for line in entry_lines(one))]
    return lines


def jobspec(bench: Bench, top: Level, duration: int = 3600, more: str = "") -> Path:
    """`more` is a line of further system attributes."""
    return bench.write_new("yaml", "\n".join([
        "version: 9999", "resources:", *("  " + line for line in entry_lines(top)), "tasks:",
        "  - command: [app]", "    slot: task", "    count: {per_slot: 1}", "attributes:",
        "  system:", f"    duration: {duration}", f"    {more}\n"]))


def slots(count: int, **members: int | str) -> Level:
    return Level("slot", count, [Level(name, units) for name, units in members.items()])


def nodes(count: int, *contents: Level) -> Level:
    return Level("node", count, list(contents))


def on_a_socket(node_count: int, **members: int) -> Level:
    return nodes(node_count, Level("socket", 1, [slots(1, **members)]))


def churn(jobs: list[Path], count: int, running: int, first_id: int = 1) -> list[str]:
    """Matches, with a cancel of any earlier job for each once so many are running."""
    dice = random.Random(count)
    commands, live = [], []
    for job in range(first_id, first_id + count):
        commands.append(f"match allocate {dice.choice(jobs)}")
        live.append(job)
        if len(live) > running:
            commands.append(f"cancel {live.pop(dice.randrange(len(live)))}")
    return commands
