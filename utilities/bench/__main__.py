"""The project's benchmark. Each file in sections/ measures one thing, in `run(bench)`."""

import argparse
import importlib
import tempfile
from pathlib import Path

from measure import Bench

SECTIONS = sorted(path.stem for path in (Path(__file__).parent / "sections").glob("[a-z]*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--peer", type=Path, help="another resource-query, measured beside ours")
    parser.add_argument("--results", type=Path, required=True, help="a folder for table and plots")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = parser.parse_args()

    arguments.results.mkdir(parents=True, exist_ok=True)
    (arguments.results / "results.md").write_text("")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.program.resolve(), arguments.peer, arguments.results,
                          Path(scratch))
            importlib.import_module(f"sections.{name}").run(bench)
    print(f"The tables and plots are in {arguments.results}")


if __name__ == "__main__":
    main()
