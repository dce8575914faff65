"""Updates a folder of generated files: all or nothing, and never over someone's edits.

A manifest in the folder holds a digest of each file as it was written, for each export
that shares the folder. A file that matches none of them has been edited.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Literal

import attrs

from ..errors import ArgumentError

MANIFEST = ".dslc-export.json"
_VERSION = 1

Edits = Literal["refuse", "keep", "overwrite"]
Records = dict[str, dict[str, str]]  # by export, the digest of each path


@attrs.frozen
class Changes:
    """Paths within the folder."""

    written: list[str] = attrs.Factory(list)
    unchanged: list[str] = attrs.Factory(list)
    kept: list[str] = attrs.Factory(list)  # edited, and left so
    removed: list[str] = attrs.Factory(list)  # of an earlier export, and not of this


class Folder:
    """The place of the export called `name`. `dslc compile` has its own manifest."""

    def __init__(
        self, root: Path, name: str, edits: Edits, manifest: str = MANIFEST
    ) -> None:
        self.root = root
        self._manifest = manifest
        self._name = name
        self._edits = edits
        self._others = self._read_manifest()
        self._own = self._others.pop(name, {})

    def claim(self) -> None:
        """For a layout that holds one export: what any other wrote is replaced."""
        if self._others and self._edits != "overwrite":
            raise ArgumentError(
                f"{self.root} holds another export, {min(self._others)}; "
                "choose another folder, or replace that one with --force"
            )
        while self._others:
            self._own |= self._others.popitem()[1]

    def is_foreign(self, path: str) -> bool:
        """Whether something is there that this export has never written."""
        return path not in self._own and os.path.lexists(self.root / path)

    def find(self, pattern: str) -> list[str]:
        found = self.root.glob(pattern)
        return sorted(path.relative_to(self.root).as_posix() for path in found)

    def keeps(self, path: str) -> bool:
        """Whether an update would go ahead and leave this file as it is."""
        return self._edits == "keep" and self._is_edited(path)

    def has_own(self, pattern: str) -> bool:
        """Whether the user has written or edited a file that matches."""
        return any(map(self._is_edited, self.find(pattern)))

    def disown(self, file: Path) -> None:
        """If the user now works from a file that was exported, it is never removed."""
        for record in (self._own, *self._others.values()):
            for path in [
                p for p in record if (self.root / p).resolve() == file.resolve()
            ]:
                del record[path]

    def edited(self, texts: Mapping[str, str]) -> list[str]:
        """The paths at which these texts would replace what someone else wrote."""
        return [
            path
            for path, text in texts.items()
            if self._is_edited(path)
            and self._digest_of(path) != _digest(_encoded(text))
        ]

    def check(self, texts: Mapping[str, str]) -> None:
        """Raises what `update` would for edited files."""
        if self._edits == "refuse" and (edited := self.edited(texts)):
            listed = "".join(f"\n  {self.root / path}" for path in edited)
            raise ArgumentError(
                f"these files were edited, or not written by dslc:{listed}\n"
                "Nothing was changed. --keep-edits updates the others; "
                "--force overwrites these too."
            )

    def update(self, texts: Mapping[str, str], spared: tuple[str, ...]) -> Changes:
        """Nothing that starts with one of `spared` is removed."""
        self.check(texts)
        changes, record = Changes(), {}
        for path, text in texts.items():
            record[path] = _digest(_encoded(text))
            if self._digest_of(path) == record[path]:
                changes.unchanged.append(path)
            elif self._is_edited(path) and self._edits != "overwrite":
                changes.kept.append(path)
            else:
                changes.written.append(path)
        shared = {path for other in self._others.values() for path in other}
        for path in sorted(self._own.keys() - texts.keys() - shared):
            if path.startswith(spared):
                record[path] = self._own[path]
            elif self._is_edited(path):
                changes.kept.append(path)
            elif self._digest_of(path):
                changes.removed.append(path)
        manifest = {
            "version": _VERSION,
            "exports": {**self._others, self._name: record},
        }
        contents: dict[str, str | None] = {
            path: texts[path] for path in changes.written
        }
        contents |= dict.fromkeys(changes.removed)
        contents[self._manifest] = json.dumps(manifest, indent=2, sort_keys=True) + "\n"
        _replace_all({self.root / path: text for path, text in contents.items()})
        for path in changes.removed:
            with contextlib.suppress(OSError):  # unless it is empty
                os.removedirs((self.root / path).parent)
        return changes

    def _digest_of(self, path: str) -> str | None:
        place = self.root / path
        try:
            return _digest(place.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise ArgumentError(f"cannot write {place}: {error.strerror}") from None

    def _is_edited(self, path: str) -> bool:
        written = {each.get(path) for each in (self._own, *self._others.values())}
        return self._digest_of(path) not in (None, *written)

    def _read_manifest(self) -> Records:
        path = self.root / self._manifest
        try:
            manifest = json.loads(path.read_bytes())
            version, records = manifest["version"], manifest.get("exports")
            if isinstance(version, int) and version > _VERSION:
                raise ArgumentError(
                    f"{path} is of version {version}, and this dslc reads up to "
                    f"version {_VERSION}; upgrade dslc"
                )
            return {
                name: {_inside(file): str(digest) for file, digest in record.items()}
                for name, record in records.items()
            }
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise ArgumentError(f"cannot read {path}: {error.strerror}") from None
        except ArgumentError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError):
            if self._edits == "overwrite":
                return {}
            raise ArgumentError(
                f"{path} is damaged; without it, every file that differs counts as "
                "edited. Delete it, or use --force."
            ) from None


def _inside(path: str) -> str:
    """A manifest names files that may be removed, so all must be in its folder."""
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(path)
    return path


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _digest(data: bytes) -> str:
    """A checkout that changes line ends makes no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _replace_all(contents: Mapping[Path, str | None]) -> None:
    """Writes each text, or removes the file for None. A failure undoes it all."""

    def beside(path: Path, what: str) -> Path:
        return path.with_name(f".{path.name}.{os.getpid()}.{what}")

    try:
        with contextlib.ExitStack() as undo:
            for path, text in contents.items():
                for parent in reversed(path.parents):
                    if not parent.is_dir():
                        parent.mkdir()
                        undo.callback(parent.rmdir)
                if text is not None:
                    undo.callback(beside(path, "new").unlink, missing_ok=True)
                    beside(path, "new").write_bytes(_encoded(text))
            for path, text in contents.items():
                if os.path.lexists(path):
                    path.replace(beside(path, "old"))
                    undo.callback(beside(path, "old").replace, path)
                if text is not None:
                    beside(path, "new").replace(path)
                    undo.callback(path.unlink)
            undo.pop_all()
    except OSError as error:
        raise ArgumentError(f"cannot write {path}: {error.strerror}") from None
    for path in contents:
        beside(path, "old").unlink(missing_ok=True)
