"""The build cache: folders named by a digest of all that went into them.

An entry is filled under a temporary name and then renamed, so it is whole or absent
whenever a build is killed. A lock keeps parallel builds from doing the same work twice;
the kernel releases it when its holder dies. The cache may be deleted at any time
between runs.
"""

import fcntl
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from .errors import ToolchainError
from .places import cache_root

_LAYOUT = "v1"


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
    return state.hexdigest()[:24]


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
    """The folder for `inputs`. If it is absent, `fill` makes its contents first."""
    folder = cache_root() / _LAYOUT / kind / digest(inputs)
    try:
        if not folder.is_dir():
            _create(folder, fill)
    except OSError as error:
        raise ToolchainError(
            f"cannot build in the cache at {cache_root()}: {error}\n"
            "Set DSLC_CACHE_DIR to a writable folder with free space."
        ) from None
    return folder


def store(files: Mapping[str, str]) -> Path:
    """A folder that holds these files."""
    return entry("text", [digest_files(files)], lambda to: write_files(to, files))


def _create(folder: Path, fill: Callable[[Path], object]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.is_dir():
            return
        # A killed build's compiler may still be writing, so its folder is not reused.
        prefix = f"{folder.name}.partial-"
        for abandoned in folder.parent.glob(f"{prefix}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        partial = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
        try:
            fill(partial)
            shutil.copymode(folder.parent, partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
