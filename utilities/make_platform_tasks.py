"""Prints data/platform/tasks.csv: two synthetic hours of a science platform's tasks."""

import random
from typing import NamedTuple

SECONDS = 7200


class Kind(NamedTuple):
    name: str
    batches: int
    declared_cpus: int
    # Each of these is drawn evenly from its range.
    batch_size: tuple[float, float]
    cpu_demand: tuple[float, float]
    seconds_alone: tuple[float, float]
    memory_gib: tuple[float, float]


KINDS = [
    Kind("small", 60, 1, (1, 40), (0.2, 1), (30, 270), (0.5, 3)),
    Kind("medium", 30, 4, (1, 10), (2, 4), (100, 400), (4, 12)),
    Kind("large", 7, 8, (2, 14), (6, 12), (150, 450), (14, 30)),
]


def main() -> None:
    draw = random.Random(1).uniform
    rows = []
    for kind in KINDS:
        for _ in range(kind.batches):
            submit = int(draw(0, SECONDS))
            for _ in range(int(draw(*kind.batch_size))):
                demand = round(draw(*kind.cpu_demand), 1)
                work = round(demand * draw(*kind.seconds_alone))
                memory = round(draw(*kind.memory_gib), 1)
                rows.append((submit, kind.name, kind.declared_cpus, demand, work, memory))
    print("submit,queue,cpus,cpu_demand,cpu_seconds,memory_gib")
    for row in sorted(rows, key=lambda row: row[0]):
        print(*row, sep=",")


if __name__ == "__main__":
    main()
