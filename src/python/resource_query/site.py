"""Each method is a command of the prompt, and its keyword arguments are that command's options."""

import json
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from ._core import Core, Replayed
from .arguments import Command, Option, Source, content_of, each_option, word
from .results import (Check, Error, Explanation, Match, Replay, Report, Result, WaitingJob)

_Kind = TypeVar("_Kind", bound=Result)
_Reply = tuple[str, str, list[str], int, Replayed | None]
Job = int | str
"""A job's id or name."""

# A list for one of the others is joined by commas.
_REPEATED = ("objects", "state")


class Site:
    """A machine with its jobs, queues and clock. It is for one thread at a time.

    `machine` is whatever `-L` loads; without it there is a small built-in one. The options are the
    program's long ones, as in `match_policy="low"` or `pods="pods.yaml"`.
    """

    def __init__(self, machine: Source = "", **options: Option) -> None:
        values: dict[str, list[bytes]] = {}
        for name, value in each_option(options):
            values.setdefault(name, []).append(word(value))
        pairs = [(name, one) for name, given in values.items()
                 for one in (given if name in _REPEATED else [b",".join(given)])]
        content = content_of(machine)
        self._core = Core(word(machine if content is None else "<text>"), content, pairs)
        self.warnings = self._core.warnings()
        """What there is to know of the files that were loaded."""

    # Matching, which goes past the queues.

    def match(self, request: Source, operation: str = "allocate") -> Match:
        """Matches a jobspec, a batch script or a manifest. The operation is as at the prompt."""
        content = content_of(request)
        if content is None:
            return Match(self._core.match(operation, word(request), None))
        return Match(self._core.match(operation, "<text>", content))

    def fill(self, *requests: Source, to: float | None = None, parallel: bool = False) -> Result:
        """Allocates the requests in turn until none fits, or the load is `to` percent."""
        return self._ask(Command("fill", to=to, parallel=parallel).add_files(*requests))

    def update(self, placement: Source, reader: str, id: int, start: int, duration: int) -> Match:
        """Books a placement that was written earlier, as jgf, jgf_shorthand or rv1exec."""
        command = Command("update", "allocate", reader).add_files(placement)
        return self._ask_for(Match, command.add(id, start, duration))

    # Questions, which change nothing.

    def explain(self, request: Source | None = None, **options: Option) -> Explanation:
        """Says whether and when a request fits, and what is in its way."""
        requests = [] if request is None else [request]
        return self._ask_for(Explanation, Command("explain", **options).add_files(*requests))

    def candidates(self, request: Source, **options: Option) -> Result:
        """Names each node that could take a request, or its part of it, now."""
        return self._ask(Command("candidates", **options).add_files(request))

    def check(self, *manifests: Source, **options: Option) -> Check:
        """Says whether the Kubernetes workloads of files or folders fit, all together."""
        lines, _, warnings, status, _ = self._run(Command("check", **options).add_files(*manifests))
        return Check(json.dumps({"fits": {0: True, 2: False}.get(status), "warnings": warnings,
                                 "workloads": [*map(json.loads, lines.split("\n")[:-1])]}))

    def drain(self, *nodes: str, each: bool = False) -> Result:
        """Says where the pods of some nodes would go. With `each`, it tries every node in turn,
        or every value of the label that is given."""
        return self._ask(Command("drain", *nodes, each=each))

    def pending(self) -> Result:
        """Explains each pod that was loaded without a node."""
        return self._ask(Command("pending"))

    # Jobs.

    def jobs(self) -> Result:
        """Lists the jobs, however they came."""
        return self._ask(Command("list"))

    def job(self, job: Job) -> Result:
        """Describes one job, with its placement."""
        return self._ask(Command("info", job))

    def cancel(self, job: Job) -> Result:
        """Releases all that a job holds."""
        return self._ask(Command("cancel", job))

    def cancel_part(self, job: Job, part: Source, reader: str) -> Result:
        """Releases the vertices that a JGF names, or the ranks that an R names."""
        return self._ask(Command("partial-cancel", job, reader).add_files(part))

    # Queues and the clock.

    def submit(self, request: Source, **options: Option) -> Result:
        """Puts a job in a queue. Options: queue, priority, runtime, user and account."""
        return self._ask(Command("submit", **options).add_files(request))

    def resize(self, job: Job, count: int | str, slot: str | None = None) -> Result:
        """Gives a running job so many workers in all or, as "+2" or "-2", more or fewer."""
        return self._ask(Command("resize", job, count, slot=slot))

    def queue(self, *jobs: Job) -> Result:
        """Lists the submitted jobs, with their expected starts and why they wait."""
        return self._ask(Command("queue", *jobs))

    def forecast(self, *jobs: Job) -> Result:
        """Runs a copy of the present queue forward, and gives each waiting job's start."""
        return self._ask(Command("forecast", *jobs))

    def quota(self) -> Result:
        """Gives each account's quota, with what is used, borrowed and lent."""
        return self._ask(Command("quota"))

    def advance(self, duration: int | str | None = None) -> Result:
        """Moves the clock by seconds or by the like of "2h"; without one, until all is idle."""
        return self._ask(Command("advance", "--idle" if duration is None else duration))

    # The machine. A path may also be the name of a resource, if no other has it.

    def find(self, expression: str) -> Result:
        """Gives the resources that meet an expression, such as "status=down"."""
        return self._ask(Command("find", expression))

    def show(self, path: str | None = None) -> Result:
        """Gives the machine as a tree, with what is used and free."""
        return self._ask(Command("show", *([] if path is None else [path])))

    def resources(self, path: str) -> Result:
        """Gives the status and the properties of a resource."""
        return self._ask(Command("get-status", path))

    def set_status(self, path: str, status: str) -> Result:
        """Marks a resource "up" or "down". Jobs on it keep running."""
        return self._ask(Command("set-status", path, status))

    def set_property(self, path: str, name: str, value: str) -> Result:
        """Gives a resource a property."""
        return self._ask(Command("set-property", path, f"{name}={value}"))

    def attach(self, resources: Source) -> Result:
        """Adds the resources of a JGF that the machine lacks, or Kubernetes nodes."""
        return self._ask(Command("attach").add_files(resources))

    def add_nodes(self, count: int, like: str) -> Result:
        """Adds nodes like one that is there."""
        return self._ask(Command("add-nodes", count, like=like))

    def remove(self, path: str, ranks: bool = False) -> Result:
        """Removes a resource and all below it or, with `ranks`, those of a set of ranks."""
        return self._ask(Command("remove", path, "false" if ranks else "true"))

    def instance(self, action: str, *arguments: Source | int, **options: Option) -> Result:
        """On nested instances: create NAME REQUEST, split N, use PATH, list or destroy PATH."""
        words = (str(one) if isinstance(one, int) else one for one in arguments)
        return self._ask(Command("instance", action, **options).add_files(*words))

    def stat(self, reset: bool = False) -> Result:
        """Gives the match times and the use of each type, or forgets the times."""
        return self._ask(Command("stat", *(["reset"] if reset else [])))

    # Saving. `Site(resume=FILE)` begins with what was saved.

    def save(self, file: str | os.PathLike[str]) -> Result:
        """Writes the machine, the jobs, the queues and the clock to a file."""
        return self._ask(Command("save", file))

    def load(self, file: str | os.PathLike[str]) -> Result:
        """Replaces all that the site has with what `save` wrote."""
        return self._ask(Command("load", file))

    # Replays, on an empty copy of the machine.

    def replay(self, trace: Source, order: str | Callable[[WaitingJob], float] | None = None,
               order_period: int = 0, **options: Option) -> Replay:
        """Runs a workload through the queues.

        `order` is the name of a queue order, or a function that ranks a job: lower goes first.
        It is asked as a job joins its queue and, with `order_period`, again so many seconds apart.
        """
        if order_period < 0 or (order_period > 0 and not callable(order)):
            raise Error("order_period must be positive, and needs an order that is a function")
        command = Command("replay", order=None if callable(order) else order, **options)
        rank = (lambda *job: float(order(WaitingJob(*job)))) if callable(order) else None
        answer, text, _, _, replayed = self._run(command.add_files(trace), rank, order_period)
        assert replayed is not None
        return Replay(answer, text, replayed)

    def compare(self, trace: Source, *scenarios: Source, **options: Option) -> Report:
        """Replays one workload under several queue files or policies, side by side."""
        return self._ask_with_report(Command("compare", **options).add_files(trace, *scenarios))

    def plan(self, *workload: Source, **options: Option) -> Report:
        """Finds the cheapest machine on which a trace meets each `target`, or manifests fit."""
        return self._ask_with_report(Command("plan", **options).add_files(*workload))

    def run(self, *words: str | int | os.PathLike[str]) -> str:
        """Runs any command of the prompt, and gives its text. Each argument is one word."""
        text, _, warnings, _, _ = self._run(Command(*words), as_json=False)
        return text + "".join(f"WARNING: {warning}\n" for warning in warnings)

    def _ask(self, command: Command) -> Result:
        return self._ask_for(Result, command)

    def _ask_for(self, kind: type[_Kind], command: Command) -> _Kind:
        return kind(*self._run(command)[:2])

    def _ask_with_report(self, command: Command) -> Report:
        with tempfile.TemporaryDirectory() as folder:
            if b"--report" not in command.words:
                command.add("--report", Path(folder, "report.html"))
            page = Path(os.fsdecode(command.words[command.words.index(b"--report") + 1]))
            answer, text = self._run(command)[:2]
            return Report(answer, text, page.read_text("utf-8", "replace"))

    def _run(self, command: Command, order: Callable[..., float] | None = None, period: int = 0,
             as_json: bool = True) -> _Reply:
        # Python hears of Ctrl-C only on its main thread, which must therefore be free.
        with ThreadPoolExecutor(1) as worker:
            reply = worker.submit(self._core.run, command.words, as_json, command.texts,
                                  order, period)
            try:
                wait([reply])
            finally:
                while not reply.done():
                    self._core.interrupt()
                    wait([reply], timeout=0.05)
            return reply.result()
