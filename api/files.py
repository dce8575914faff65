"""Writes a command's files so that a failure leaves none half-written."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from .errors import ArgumentError


def write_all(files: Mapping[Path, bytes]) -> None:
    """Writes every file beside its place, and only then moves them all in."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            if path.is_dir():
                raise ArgumentError(f"cannot write {path}: it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{path.name}.{os.getpid()}")
            staged[path].write_bytes(data)
        for path, partial in staged.items():
            partial.replace(path)
    except OSError as error:
        raise ArgumentError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for partial in staged.values():
            with contextlib.suppress(OSError):
                partial.unlink()
