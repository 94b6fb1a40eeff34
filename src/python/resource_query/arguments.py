"""Turns Python's values into the words and files of a command."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

Source = str | bytes | os.PathLike[str] | Mapping[str, Any]
"""The name of a file, or its content: a dict, bytes, or a str that has a line break or starts
with `{`."""

Option = bool | int | float | str | os.PathLike[str] | list[Any] | tuple[Any, ...] | None
"""True gives a flag, a list repeats the option, and False and None leave it out."""


def content_of(source: Source) -> bytes | None:
    """None for the name of a file."""
    if isinstance(source, str):
        return source.encode() if "\n" in source or source.startswith("{") else None
    if isinstance(source, bytes):
        return source
    return None if isinstance(source, os.PathLike) else json.dumps(dict(source)).encode()


def word(value: object) -> bytes:
    return os.fsencode(value if isinstance(value, os.PathLike) else str(value))


def each_option(options: Mapping[str, Option]) -> Iterator[tuple[str, object]]:
    """`from_` and `jobs_csv` are the options `from` and `jobs-csv`."""
    for key, value in options.items():
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if item is not None and item is not False:
                yield key.rstrip("_").replace("_", "-"), item


class Command:
    def __init__(self, *words: object, **options: Option) -> None:
        self.words = [word(one) for one in words]
        self.texts: dict[str, bytes] = {}
        for name, value in each_option(options):
            self.words += [word(f"--{name}"), *([] if value is True else [word(value)])]

    def add(self, *words: object) -> "Command":
        self.words += map(word, words)
        return self

    def add_files(self, *sources: Source) -> "Command":
        for source in sources:
            content = content_of(source)
            if content is None:
                self.add(source)
            else:
                name = f"<text {len(self.texts) + 1}>" if self.texts else "<text>"
                self.texts[name] = content
                self.add(name)
        return self
