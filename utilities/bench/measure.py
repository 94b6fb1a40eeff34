"""What every section of the benchmark works with: running programs, and reporting on them."""

import re
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"


@dataclass
class Run:
    """One whole process."""

    seconds: float
    peak_mb: float
    stdout: str

    def figures(self, label: str) -> list[float]:
        """The number after each `label` in the output."""
        return [float(n) for n in re.findall(re.escape(label) + r"\s*([-+.\de]+)", self.stdout)]


@dataclass
class Bench:
    program: Path
    # Another resource-query to measure beside ours.
    peer: Path | None
    # For tables and plots.
    results: Path
    # For generated inputs; removed afterwards.
    scratch: Path
    files_written: int = 0

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.write_text(text)
        return path

    def write_new(self, suffix: str, text: str) -> Path:
        self.files_written += 1
        return self.write(f"{self.files_written}.{suffix}", text)

    def run_once(self, command: Sequence[str | Path], stdin: str = "") -> Run:
        peak = self.scratch / "peak"
        with self.write("stdin", stdin).open() as commands:
            began = time.perf_counter()
            done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", peak, *command],
                                  stdin=commands, capture_output=True, text=True, check=False)
            seconds = time.perf_counter() - began
        if done.returncode != 0 or "ERROR" in done.stderr:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
        return Run(seconds, int(peak.read_text()) / 1024, done.stdout)

    def run(self, *arguments: str | Path, stdin: str = "", times: int = 3) -> Run:
        """Our program's run of median length."""
        runs = [self.run_once([self.program, *arguments], stdin) for _ in range(times)]
        median = statistics.median_low(run.seconds for run in runs)
        return next(run for run in runs if run.seconds == median)

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Prints a Markdown table, and adds it to results.md."""
        cells = [list(header), *([cell(value) for value in row] for row in rows)]
        widths = [max(len(row[i]) for row in cells) for i in range(len(header))]
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        lines.insert(1, "|" + "|".join("-" * (width + 2) for width in widths) + "|")
        text = f"## {title}\n\n" + "\n".join(lines) + "\n"
        print(text, flush=True)
        with (self.results / "results.md").open("a") as file:
            print(text, file=file)


def cell(value: object) -> str:
    """Three significant digits are all that a timing has."""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
