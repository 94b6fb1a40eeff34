"""How long `submit` and a scheduling pass take at the prompt while 100,000 jobs wait."""

import random
import statistics
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

import inputs
from measure import Bench

WAITING = 100_000
NODES = 256
CORES = 64
TRIES = 20


class Prompt:
    """The program behind pipes. Each answer is timed from the command to its last line."""

    def __init__(self, bench: Bench, *arguments: str | Path) -> None:
        self.process = subprocess.Popen([bench.program, *arguments], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def ask(self, commands: str) -> tuple[float, list[str]]:
        assert self.process.stdin and self.process.stdout
        began = time.perf_counter()
        print(f"{commands}\nadvance 0", file=self.process.stdin, flush=True)
        lines = []
        statuses = commands.count("advance ") + 1
        for line in self.process.stdout:
            if line.startswith("ERROR"):
                self.process.kill()
                raise RuntimeError(line)
            lines.append(line)
            statuses -= line.endswith(" waiting\n")
            if statuses == 0:
                return (time.perf_counter() - began) * 1000, lines
        raise RuntimeError("the program ended early")

    def tell(self, commands: list[str]) -> None:
        # In parts, so that neither pipe fills.
        for first in range(0, len(commands), 200):
            self.ask("\n".join(commands[first:first + 200]))


def submissions(bench: Bench, sizes: Iterable[tuple[int, int]]) -> list[str]:
    """Every job ends before its estimate, so that each end can move every reservation."""
    dice = random.Random(1)
    shapes = []
    for nodes, cores in sizes:
        duration = dice.randrange(600, 20_000)
        request = inputs.nodes(nodes, inputs.slots(1, core=cores))
        shapes.append((inputs.jobspec(bench, request, duration), duration))
    return [f"submit {path} --runtime {dice.randrange(60, duration)}"
            for path, duration in dice.choices(shapes, k=WAITING + 1000)]


def measure(bench: Bench, machine: Path, policy: str, commands: list[str]) -> list[float]:
    queues = bench.write("queues.yaml", f"queues: [{{name: main, policy: {policy}}}]")
    prompt = Prompt(bench, "-L", machine, "--queues", queues)
    prompt.tell(commands)
    # A higher priority goes to the front, and so sets off a pass too.
    submits = [prompt.ask(f"{command} --priority {priority}")[0]
               for command in commands[:TRIES] for priority in (0, 1)]
    passes: list[float] = []
    while len(passes) < TRIES:
        milliseconds, lines = prompt.ask("advance 1")
        if sum(line.endswith(" completed\n") for line in lines) == 1:
            passes.append(milliseconds)
    if int(lines[-1].split()[-2]) < WAITING:
        raise RuntimeError(f"too few jobs wait: {lines[-1]}")
    prompt.process.communicate()
    return [max(submits), statistics.median(passes), max(passes)]


def run(bench: Bench) -> None:
    machine = inputs.machine(bench, inputs.nodes(NODES, inputs.Level("core", CORES)))
    few = [(nodes, cores) for nodes in (1, 4, 16, 64) for cores in (1, 8, 32, 64)]
    many = [(nodes, cores) for nodes in range(1, NODES + 1) for cores in range(1, CORES + 1)]
    rows = []
    for sizes in few, many:
        commands = submissions(bench, sizes)
        for policy in "fcfs", "best-effort", "easy", "conservative":
            rows.append([policy, len(sizes), *measure(bench, machine, policy, commands)])
    bench.table(f"{WAITING:,} jobs waiting for {NODES} nodes of {CORES} cores (ms)",
                ["policy", "shapes", "slowest submit", "median pass", "slowest pass"], rows)
