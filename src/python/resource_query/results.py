"""What the methods of a Site return and raise."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ._core import Replayed


class Error(Exception):
    """A fault in what was given. `file` and `line` say where, or are None."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = re.match(r"([^\n]+?):(\d+): ", message) or re.match(r"(\S*[./>]\S*): ()", message)
        self.file: str | None = place[1] if place else None
        self.line: int | None = int(place[2]) if place and place[2] else None


class Record(dict[str, Any]):
    """A dict whose members can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


_decode = json.JSONDecoder(object_pairs_hook=Record).decode


class Result(Mapping[str, Any]):
    """The members of the command's JSON answer, as attributes and as items. A member that a
    subclass declares is None where the answer lacks it. str() gives what the prompt would print."""

    warnings: list[str]
    events: list[Record] | None

    def __init__(self, answer: str, text: str = "") -> None:
        self._answer = answer
        self._text = text

    @cached_property
    def _members(self) -> Record:
        members: Record = _decode(self._answer)
        return members

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            if name in self._members:
                return self._members[name]
            if any(name in getattr(kind, "__annotations__", ()) for kind in type(self).__mro__):
                return None
        raise AttributeError(f"the result has no member {name!r}")

    def __getitem__(self, name: str) -> Any:
        return self._members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._members!r})"

    def __str__(self) -> str:
        return self._text.rstrip("\n") or repr(self)


class Match(Result):
    """True if it was placed or, for `satisfiability`, could be."""

    result: str
    """allocated, reserved, matched, satisfiable, no_match, unsatisfiable or unknown."""
    id: int | None
    start: int | None
    end: int | None
    nodes: list[str] | None
    placement: Any
    """In the match format: a Record if that is JSON, and otherwise a str."""
    seconds: float

    def __bool__(self) -> bool:
        return self.result in ("allocated", "reserved", "matched", "satisfiable")


class Explanation(Result):
    fits: str
    """now, later, blocked, never or unknown."""
    start: int | None
    reason: str | None
    placement: Record | None
    queue: Record | None
    unknown: list[str] | None


class Check(Result):
    """True if every workload fits."""

    fits: bool | None
    """None if that is unknown."""
    workloads: list[Record]

    def __bool__(self) -> bool:
        return self.fits is True


class Report(Result):
    """A result with a page of charts, which a notebook shows."""

    def __init__(self, answer: str, text: str, page: str) -> None:
        super().__init__(answer, text)
        self._page = page

    def report(self) -> str:
        """The page, as HTML that needs no other file."""
        return self._page

    def _repr_html_(self) -> str:
        # In a frame, so that its styles and the notebook's leave each other alone.
        page = self.report().replace("&", "&amp;").replace('"', "&quot;")
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:48em;border:0"></iframe>'


class Replay(Report):
    overall: Record
    queues: list[Record]
    recorded: Record | None
    agreement: Record | None

    def __init__(self, answer: str, text: str, replayed: Replayed) -> None:
        super().__init__(answer, text, "")
        self._replayed = replayed

    @cached_property
    def jobs(self) -> dict[str, list[Any]]:
        """A list for each column, as `pandas.DataFrame` takes them. A missing time is NaN."""
        return self._replayed.columns()

    def report(self) -> str:
        return self._replayed.report()


class WaitingJob(NamedTuple):
    """What a queue order is told of a job. Times are in seconds."""

    name: str
    user: str
    account: str
    queue: str
    cores: int
    nodes: int
    """0 if its cores may lie anywhere."""
    gpus: float
    estimate: int
    submit: int
    waited: int
