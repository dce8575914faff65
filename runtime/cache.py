"""The build cache: folders named by a digest of all that went into them.

An entry is filled under a temporary name and then renamed, so it is whole or absent
whenever a build is killed. It lists the checksums of its files, and is built again if
one no longer matches. A lock keeps parallel builds from doing the same work twice; the
kernel releases it when its holder dies. A folder's modification time is its last use.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import attrs

from .errors import ToolchainError
from .places import cache_root

_LAYOUT = "v2"
_FILES, _CHECKSUMS = "files", "checksums.json"  # the two parts of an entry
_KEY_DIGITS = 24
# Entries and unfinished builds of any layout, and nothing else that the folder holds.
_ENTRIES = f"v[0-9]/*/{'[0-9a-f]' * _KEY_DIGITS}*"
_DEFAULT_LIMIT_MB = 2000
_TRIM_SECONDS = 60  # between two looks at the size of the whole cache
_IN_USE_SECONDS = 600  # for so long after its last use, a build may still need an entry


@attrs.frozen
class Usage:
    """How much the cache holds."""

    entries: int
    bytes: int
    damaged: int


def encode(text: str) -> bytes:
    """Source text as bytes, giving back whatever `decode` could not read as UTF-8."""
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    """Source bytes of any ASCII-based encoding as text, without a byte order mark."""
    return data.decode("utf-8-sig", "surrogateescape")


def digest(parts: Iterable[str]) -> str:
    """A key that changes with any part, their order, or where one ends."""
    state = hashlib.sha256()
    for part in parts:
        data = encode(part)
        state.update(len(data).to_bytes(8, "little"))
        state.update(data)
    return state.hexdigest()[:_KEY_DIGITS]


def digest_files(files: Mapping[str, str]) -> str:
    """A key for the names and texts of some files."""
    return digest(part for item in sorted(files.items()) for part in item)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Writes texts under their relative names."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(text))


def entry(kind: str, inputs: Iterable[str], fill: Callable[[Path], object]) -> Path:
    """The folder for `inputs`. If it is absent or damaged, `fill` makes it first."""
    folder = cache_root() / _LAYOUT / kind / digest(inputs)
    with contextlib.suppress(OSError):  # absent, or in a cache that is only read
        os.utime(folder)
    if not _is_whole(folder):
        limit = limit_bytes()
        with _explained("build in"):
            _create(folder, fill)
        with contextlib.suppress(OSError):  # the build itself has succeeded
            _trim(limit)
    return folder / _FILES


def store(files: Mapping[str, str]) -> Path:
    """A folder that holds these files."""
    return entry("text", [digest_files(files)], lambda to: write_files(to, files))


def limit_bytes() -> int:
    """The size above which the entries that were used longest ago are removed."""
    text = os.environ.get("DSLC_CACHE_MB", "").strip() or str(_DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise ToolchainError(
            f"DSLC_CACHE_MB is {text!r}, which is no whole number of megabytes\n"
            f"Unset it, or set it to a number such as {_DEFAULT_LIMIT_MB}."
        )
    return int(text) * 10**6


def usage() -> Usage:
    """Measures the cache, and checks each entry that this release would use."""
    paths = list(cache_root().glob(_ENTRIES))
    entries = [path for path in paths if not path.suffix]
    own = (path for path in entries if path.parent.parent.name == _LAYOUT)
    damaged = sum(not _is_whole(path) for path in own)
    return Usage(len(entries), sum(map(_size, paths)), damaged)


def clear() -> None:
    """Removes every entry but those that are being built."""
    with _explained("clear"):
        for path in list(cache_root().glob(_ENTRIES)):
            _evict(path)
        for path in cache_root().glob("parser/grammar-*"):
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolchainError(
            f"cannot {action} the cache at {cache_root()}: {error}\n"
            "Set DSLC_CACHE_DIR to a writable folder with free space."
        ) from None


def _files(folder: Path) -> Iterator[Path]:
    return (Path(at, name) for at, _, names in os.walk(folder) for name in names)


def _checksum(path: Path) -> str:
    data = path.read_bytes()
    return f"{len(data)} {zlib.crc32(data):08x}"


def _is_whole(folder: Path) -> bool:
    try:
        listed = json.loads((folder / _CHECKSUMS).read_bytes())
        return isinstance(listed, dict) and all(
            _checksum(folder / _FILES / name) == checksum
            for name, checksum in listed.items()
        )
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def _locked(path: Path, flags: int = 0) -> Iterator[None]:
    """A lock's file cannot safely be removed, so entries share 256 for each kind."""
    with open(path.with_name(f"{path.name[:2]}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | flags)
        try:
            yield
        finally:  # closing is not enough: a child of a fork holds the file open too
            fcntl.flock(lock, fcntl.LOCK_UN)


def _create(folder: Path, fill: Callable[[Path], object]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        if _is_whole(folder):
            return
        _remove(folder)
        # A killed build's compiler may still be writing, so its folder is not reused.
        prefix = f"{folder.name}.partial-"
        for abandoned in folder.parent.glob(f"{prefix}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        partial = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
        try:
            files = partial / _FILES
            files.mkdir()
            fill(files)
            listed = {str(p.relative_to(files)): _checksum(p) for p in _files(files)}
            (partial / _CHECKSUMS).write_text(json.dumps(listed))
            shutil.copymode(folder.parent, partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _evict(path: Path) -> None:
    with contextlib.suppress(BlockingIOError), _locked(path, fcntl.LOCK_NB):
        _remove(path)


def _size(folder: Path) -> int:
    size = 0
    for path in _files(folder):
        with contextlib.suppress(OSError):  # another process has just removed it
            size += path.stat().st_size
    return size


def _idle_seconds(path: Path) -> float:
    """Since it was last used; for one that is gone, since the epoch."""
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return time.time()


def _trim(limit: int) -> None:
    stamp = cache_root() / _LAYOUT / "trimmed"
    if abs(_idle_seconds(stamp)) < _TRIM_SECONDS:
        return
    stamp.touch()
    sizes = {path: _size(path) for path in cache_root().glob(_ENTRIES)}
    excess = sum(sizes.values()) - limit
    for path in sorted(sizes, key=_idle_seconds, reverse=True):
        if excess <= 0 or _idle_seconds(path) < _IN_USE_SECONDS:
            break
        _evict(path)
        excess -= sizes[path]
