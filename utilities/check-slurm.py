#!/usr/bin/env python3
"""Compares with what a real Slurm did, beyond what against-slurm asks.

usage: check-slurm.py PROGRAM SHARED
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROGRAM, SHARED = Path(sys.argv[1]), Path(sys.argv[2])
SITE = SHARED / "slurm/site-a"
DATA = SHARED / "slurm/data"
COLUMNS = {"AGE": "age", "FAIRSHARE": "fair_share", "JOBSIZE": "job_size", "QOS": "qos"}


def ask(conf: Path, command: str, *options: str | Path) -> Any:
    done = subprocess.run([PROGRAM, "--json", "-L", conf, *options, "-e", command],
                          check=True, capture_output=True, stdin=subprocess.DEVNULL)
    return json.loads(done.stdout)


def changed_site(folder: Path, line: str) -> Path:
    """A copy of the site, without its results, and with one more line in slurm.conf."""
    for part in ("etc", "state", "scripts"):
        (folder / part).mkdir(parents=True)
        for file in (SITE / part).iterdir():
            shutil.copyfile(file, folder / part / file.name)
    with (folder / "etc/slurm.conf").open("a") as conf:
        conf.write(line + "\n")
    return folder


def check_variant(site: Path, suffix: str) -> bool:
    (site / "results").mkdir()
    for table in SITE.glob(f"results/*-{suffix}.tsv"):
        shutil.copyfile(table, site / "results" / table.name.replace(f"-{suffix}", ""))
    print(f"{suffix}: ", end="", flush=True)
    return subprocess.run([SHARED / "tools/against-slurm", PROGRAM, "--site", site]).returncode == 0


def check_priorities(conf: Path, algorithm: str) -> bool:
    """sshare rounds usage to whole seconds, and Slurm's ages are up to a period old."""
    folder = SITE / "priority" / algorithm
    options: list[str | Path] = ["--now", (folder / "now.txt").read_text().strip()]
    for file in (folder / "scontrol-show-jobs.txt", folder / "sshare-a-l-P.txt",
                 *folder.parent.glob("sacctmgr-*")):
        options += ["--state", file]
    ours = {(job["label"], job["queue"]): job for job in ask(conf, "queue", *options)["jobs"]}
    header, *rows = csv.reader((folder / "sprio-wide.txt").open(), delimiter="|")
    worst = 0.0
    for row in rows:
        job, real = ours[row[0], row[1]], dict(zip(header, row))
        worst = max(worst, abs(job["priority"] - int(real["PRIORITY"])))
        for column, name in COLUMNS.items():
            worst = max(worst, abs(job["factors"][name] - int(real[column])))
    print(f"{algorithm}: {len(rows)} priorities and their factors, at most {worst:.1f} points off")
    return len(rows) == len(ours) > 0 and worst <= (1 if algorithm == "fair-tree" else 10)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        classic = changed_site(root / "classic", "PriorityFlags=NO_FAIR_TREE")
        flat = changed_site(root / "flat", "TopologyPlugin=topology/none")
        strict = changed_site(root / "strict", "EnforcePartLimits=ALL")
        passed = [check_variant(flat, "no-topology"),
                  check_variant(strict, "enforce-all"),
                  check_priorities(SITE / "etc/slurm.conf", "fair-tree"),
                  check_priorities(classic / "etc/slurm.conf", "classic")]
    answer = ask(DATA / "ub-hpc/slurm.conf", "explain --sbatch '-p debug --mem=100T'")
    print(f"ub-hpc: it loads, and 100 TiB on a node fits {answer['fits']}")
    return int(not all(passed) or answer["fits"] != "never")


if __name__ == "__main__":
    sys.exit(main())
