"""The tuning file: TOML beside the operator's source, with a table for each launch."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dslc.dsl.decorators import Entry
from dslc.lowering.chips import find_chip
from dslc.lowering.diagnostics import Code, CompileError, error, suggest
from dslc.lowering.interface import Choice, LaunchSize
from dslc.lowering.limits import MAX_BUFFERS

from ..errors import ArgumentError
from ..files import write_all

VERSION = 1
_HEADER = """\
# Written by `dslc tune`. Each table serves one launch, at one size, on one chip.
# Delete a table, or the file, to go back to the compiler's own choice.
"""
_TEXTS = ("operator", "soc", "call", "timed", "layout", "digest")
_REQUIRED = (*_TEXTS, "key", "total", "operands")
_SETTINGS = ("cores", "tile", "buffers")
_INSTALLED = {"site-packages", "dist-packages"}


class Record(NamedTuple):
    """One table of the file."""

    operator: str
    timed: str  # for people: what was gained, and how that was timed
    choice: Choice


def path_to_write(entry: Entry) -> Path:
    """Beside the source; for an installed package, in the current folder."""
    beside = _beside(entry)
    return Path(beside.name) if _INSTALLED & set(beside.parts) else beside


def path_to_read(entry: Entry) -> Path:
    """The user's own file, or else the one that a package has come with."""
    own = path_to_write(entry)
    return own if os.path.lexists(own) else _beside(entry)


def _beside(entry: Entry) -> Path:
    source = Path(entry.body.__code__.co_filename)
    return source.with_name(f"{source.stem}.tuning.toml")


def read(path: Path) -> list[Record]:
    """No file has no records. `CompileError` says what is wrong with a bad one."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return []
    except OSError as failure:
        message = f"cannot read the tuning file {path}: {failure.strerror}"
        raise error(Code.UNREADABLE, None, message, "mend or remove it") from None
    import tomllib

    try:
        return _records(tomllib.loads(data.decode("utf-8-sig")), path)
    except (ValueError, RecursionError) as failure:
        message = f"the tuning file {path} is damaged: {failure}"
        advice = "mend it, or delete it and run `dslc tune` again"
        raise error(Code.UNREADABLE, None, message, advice) from None


def warn_of_unused(path: Path, records: Sequence[Record], entry: Entry) -> None:
    """Points out tables that nothing follows: of no operator, or behind another."""
    neighbours = (entry, *entry.body.__globals__.values())
    names = sorted({each.name for each in neighbours if isinstance(each, Entry)})
    first: dict[object, tuple[int, object]] = {}
    for number, (name, _, choice) in enumerate(records, 1):
        launch = (name, choice.chip, choice.key, choice.layout, choice.digest)
        setting = (choice.cores, choice.tile, choice.buffers)
        earlier, followed = first.setdefault((*launch, choice.size), (number, setting))
        if name not in names:
            advice = suggest(name, names, f"it has: {', '.join(names)}")
            source = Path(entry.body.__code__.co_filename).name
            _warn(path, number, f"{source} has no operator `{name}`; {advice}")
        elif setting != followed:
            _warn(path, number, f"launch {earlier} tunes the same; delete one of them")


@functools.cache
def _warn(path: Path, number: int, reason: str) -> None:
    import logging

    message = "dslc: in %s, launch %d is ignored: %s"
    logging.getLogger("dslc").warning(message, path, number, reason)


def check_writable(path: Path) -> None:
    """Lets a search fail before it starts."""
    if not os.access(path.resolve().parent, os.W_OK):
        raise ArgumentError(
            f"cannot write {path}: its folder is read-only; "
            "tune a copy of the operator in a folder of your own"
        )


def merged(old: Sequence[Record], new: Sequence[Record]) -> list[Record]:
    """`new` replaces the records of the same call, and those of the same launch."""

    def identities(record: Record) -> set[object]:
        name, _, choice = record
        launch = (choice.key, choice.layout, choice.digest, choice.size)
        return {(name, choice.chip, choice.call), (name, choice.chip, launch)}

    replaced = set().union(*map(identities, new))
    return [*(record for record in old if not identities(record) & replaced), *new]


def add(path: Path, new: Sequence[Record]) -> None:
    """Keeps what other runs have saved, also those that end at the same time."""
    target = path.resolve()
    with _locked(target.parent):
        tables = map(_table, merged(read(path), new))
        text = "\n".join([f"{_HEADER}version = {VERSION}\n", *tables])
        write_all({target: text.encode()})


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    import fcntl

    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # not every file system has such locks
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _table(record: Record) -> str:
    import json  # its strings, numbers and lists are TOML's too

    choice = record.choice
    fields = {
        "operator": record.operator,
        "soc": choice.chip.name,
        "call": choice.call,
        **{name: value for name in _SETTINGS if (value := getattr(choice, name))},
        "timed": record.timed,
        "key": choice.key,
        "layout": choice.layout,
        "digest": choice.digest,
        **choice.size._asdict(),
    }
    lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())
    return f"[[launch]]\n{''.join(lines)}"


def _records(document: dict[str, Any], path: Path) -> list[Record]:
    version = _integer("`version`", document.get("version"), 1)
    if version > VERSION:
        message = (
            f"the tuning file {path} has version {version}, "
            f"and this dslc reads up to version {VERSION}"
        )
        advice = "upgrade dslc, or move the file away to go without tuning"
        raise error(Code.UNREADABLE, None, message, advice)
    _refuse_unknown(document, ("version", "launch"))
    tables = document.get("launch", [])
    if not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise ValueError("each launch must be a [[launch]] table")
    records = []
    for number, table in enumerate(tables, 1):
        try:
            records.append(_record(table))
        except (ValueError, CompileError) as failure:
            cause = getattr(failure, "message", failure)
            raise ValueError(f"in launch {number}, {cause}") from None
    return records


def _record(table: dict[str, Any]) -> Record:
    _refuse_unknown(table, (*_REQUIRED, *_SETTINGS))
    for name in _REQUIRED:
        if name not in table:
            raise ValueError(f"`{name}` is missing")
        if name in _TEXTS and not (
            isinstance(table[name], str) and table[name].isprintable()
        ):
            raise ValueError(f"`{name}` must be one line of text")
    chip, pairs = find_chip(table["soc"]), table["operands"]
    if not isinstance(pairs, list) or not all(
        isinstance(pair, list) and len(pair) == 2 for pair in pairs
    ):
        raise ValueError("`operands` must be a list of [bytes, stride]")
    operands = tuple(
        (_integer("an operand's size", size), _integer("a stride", stride, 1 - 2**63))
        for size, stride in pairs
    )
    limits = zip(_SETTINGS, (chip.cores, 2**31 - 1, MAX_BUFFERS), strict=True)
    cores, tile, buffers = (
        _integer(f"`{name}`", table[name], 1, most) if name in table else 0
        for name, most in limits
    )
    choice = Choice(
        chip=chip,
        call=table["call"],
        key=_integer("`key`", table["key"]),
        layout=table["layout"],
        digest=table["digest"],
        size=LaunchSize(_integer("`total`", table["total"]), operands),
        cores=cores,
        tile=tile,
        buffers=buffers,
    )
    return Record(table["operator"], table["timed"], choice)


def _integer(name: str, value: object, least: int = 0, most: int = 2**63 - 1) -> int:
    if value is None:
        raise ValueError(f"{name} is missing")
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{name} must be an int from {least} to {most}, not {value!r}")
    return value


def _refuse_unknown(table: dict[str, Any], known: Sequence[str]) -> None:
    for name in table:
        if name not in known:
            advice = suggest(name, known, f"the fields are {', '.join(known)}")
            raise ValueError(f"`{name}` is unknown; {advice}")
