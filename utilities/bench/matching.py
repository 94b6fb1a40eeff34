"""Runs commands through a resource-query, and reads off its match times."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Bench, Run


@dataclass
class Matches:
    run: Run
    # The last `stat --json`.
    stat: dict[str, Any]

    def microseconds(self, of: str = "matched") -> float:
        return float(self.stat[of]["mean"]) * 1e6


def script(commands: Iterable[str]) -> str:
    return "".join(f"{command}\n" for command in commands) + "quit\n"


def run_matches(bench: Bench, machine: Path, policy: str, commands: Sequence[str],
                *options: str, times: int = 3) -> Matches:
    run = bench.run("-L", machine, "-P", policy, "-t", "/dev/null", *options,
                    stdin=script([*commands, "stat --json"]), times=times)
    return Matches(run, json.loads(run.stdout.splitlines()[-1]))


def run_peer(bench: Bench, machine: Path, policy: str, commands: Sequence[str],
             *options: str) -> Run | None:
    if bench.peer is None:
        return None
    return bench.run_once([bench.peer, "-L", machine, "-P", policy, "-t", "/dev/null", "-d", "-e",
                           *options], script(commands))


def peer_microseconds(bench: Bench, machine: Path, policy: str,
                      commands: Sequence[str]) -> list[float]:
    """A column for the peer's mean match time, or none."""
    run = run_peer(bench, machine, policy, commands)
    return [] if run is None else [statistics.mean(run.figures("ELAPSE=")) * 1e6]


def peer_header(bench: Bench, *titles: str) -> list[str]:
    return [] if bench.peer is None else [f"peer {title}" for title in titles]
