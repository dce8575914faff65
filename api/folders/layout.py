"""Finds the files of an operator's folder, and the chip to build them for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import attrs

from dslc.lowering.chips import CHIPS, Chip, find_chip
from dslc.runtime.cache import decode, store

from ..errors import ArgumentError

# The subfolders that each architecture's build takes. It leaves out others like them.
_OWN_FOLDERS = {
    2201: ("arch22", "arch32", "ascend910b", "ascend910_93"),
    3510: ("arch35", "ascend950", "ascend910_95"),
}
_CHIP_FOLDER = re.compile(r"arch\d+|ascend\d\w*")
_NOT_HOST_CODE = {"op_api", "tests", "config", "fusion_pass"}
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TILING = re.compile(r"\bIMPL_OP(?:_OPTILING)?\b|\bSetTiling\b")
_SOURCES = (".cpp", ".cc")


def family_of(name: str) -> str:
    """As the table of chips spells it."""
    return "ascend950" if name == "ascend910_95" else name


def is_folder(source: object) -> bool:
    """Whether it names an operator's folder, rather than a file or a library's name."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = _split(os.fspath(source))[0]
    is_bare = isinstance(source, str) and source.isidentifier()
    return (path / "op_host").is_dir() if is_bare else os.path.isdir(path)


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", text)


def code_of(path: Path) -> str:
    try:
        return without_comments(decode(path.read_bytes()))
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from None


@attrs.frozen
class Layout:
    """A folder, as the build for one chip sees it."""

    root: Path
    chip: Chip
    wanted: str | None  # the operator's type, if the user has named one

    def files(self, part: str, *suffixes: str) -> list[Path]:
        """Those for one kind of chip come last, so that what they register wins."""
        own, top = _OWN_FOLDERS[self.chip.arch.number], self.root / part

        def is_built(path: Path) -> bool:
            folders = set(path.relative_to(top).parts[:-1])
            others = {name for name in folders if _CHIP_FOLDER.fullmatch(name)}
            return not (others.difference(own) or folders & _NOT_HOST_CODE)

        found = filter(is_built, _files(top, suffixes))
        return sorted(found, key=lambda path: (len(path.parts), path))

    @property
    def host_sources(self) -> list[Path]:
        graph = self.files("op_graph", *_SOURCES)
        inferring = [path for path in graph if "InferShape" in code_of(path)]
        return [*inferring, *self.files("op_host", *_SOURCES)]

    @property
    def include_dirs(self) -> list[Path]:
        """Its own, and the shared headers of a repository that it lies in."""
        own = [self.root / "op_host", self.root / "op_kernel", self.root]
        for top in self.root.parents[:3]:
            if (shared := top / "common/inc").is_dir():
                return [*own, self.root.parent, top, shared, _staged(shared)]
        return own

    @property
    def auto_sync(self) -> bool:
        """Whether its CMake files leave the compiler's auto-sync on for this chip."""
        return not self._cmake_says(r"AUTO_SYNC\s+false|auto-sync=off")

    @property
    def mode(self) -> str:
        """The macro by which the vendor's build tells a kernel its `IMPL_MODE`."""
        is_precise = self._cmake_says(r'IMPL_MODE\s+"?high_precision')
        return "HIGH_PRECISION" if is_precise else "HIGH_PERFORMANCE"

    def _cmake_says(self, setting: str) -> bool:
        files = (self.root / "CMakeLists.txt", self.root / "op_kernel/CMakeLists.txt")
        text = "".join(decode(path.read_bytes()) for path in files if path.is_file())
        for command in re.findall(r"\(([^()]*)\)", re.sub(r"#.*", "", text)):
            families = set(map(family_of, re.findall(r"\bascend\d\w*", command)))
            is_set = re.search(setting, command, re.IGNORECASE)
            if is_set and (not families or self.chip.family in families):
                return True
        return False

    @property
    def has_aclnn(self) -> bool:
        """Whether it has an aclnn layer of its own, which may refuse calls."""
        parts = (self.root / "op_api", self.root / "op_host")
        return any(any(part.rglob("aclnn_*.cpp")) for part in parts)

    def kernel_source(self, stems: Iterable[str]) -> Path:
        """The first of these that there is, or else the only source."""
        sources = self.files("op_kernel", *_SOURCES)
        stems = [stem for stem in stems if stem]
        named = [path for stem in stems for path in sources[::-1] if path.stem == stem]
        if not named and len(sources) != 1:
            raise ArgumentError(f"{self.root} has no op_kernel/{stems[0]}.cpp")
        return (named or sources)[0]


def find_layout(source: str | os.PathLike[str], soc: str | None) -> Layout:
    """Of `FOLDER` or `FOLDER:OpType`. By default for the first chip that it serves."""
    path, wanted = _split(os.fspath(source))
    if not os.path.isdir(path):
        raise ArgumentError(f"{path} is no folder")
    for part in ("op_host", "op_kernel"):
        if not _files(path / part, _SOURCES):
            raise ArgumentError(
                f"{path} has no {part}/*.cpp; name the folder of one operator, "
                "which has op_host/ and op_kernel/"
            )
    root = Path(os.path.abspath(path))
    if soc is not None:
        return Layout(root, find_chip(soc), wanted)
    text = "".join(map(code_of, _files(root / "op_host", (*_SOURCES, ".h"))))
    named = set(map(family_of, re.findall(r'AddConfig\s*\(\s*"(\w+)"', text)))
    families = [chip.family for chip in CHIPS if chip.family in named]
    served = [Layout(root, find_chip(f), wanted) for f in families or [CHIPS[0].family]]
    tiled = (
        layout
        for layout in served
        if any(_TILING.search(code_of(path)) for path in layout.host_sources)
    )
    return next(tiled, served[0])


def _staged(shared: Path) -> Path:
    """The build copies the kernels' shared headers to `../inc`, as seen from here."""
    files = {
        f"inc/{path.name}": f'#include "{path}"\n'
        for path in (shared / "op_kernel").glob("*.h")
    }
    return store({**files, "kernel/.keep": ""}) / "kernel"


def _split(source: str) -> tuple[Path, str | None]:
    folder, colon, wanted = source.rpartition(":")
    if colon and wanted.isidentifier() and not os.path.isdir(source):
        return Path(folder), wanted
    return Path(source), None


def _files(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    return [p for p in folder.rglob("*") if p.suffix in suffixes and p.is_file()]
