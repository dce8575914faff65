"""`dslc.load` of a hand-written operator's folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..calling.binding import Binding
from ..calling.describing import call_in_words
from ..errors import ArgumentError
from ..folders.building import Builder
from ..folders.calls import FolderCall, FolderRecording
from ..folders.folder import Folder
from ..folders.layout import find_layout
from ..profiling import Profile
from ..profiling.report import Subject
from .operators import Operator, shrunk_platform
from .watched import Watcher


class FolderOperator(Operator):
    """It runs the folder's own shape inference, tiling and kernel, on the simulator."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.program, self.library = folder, folder.program, folder.library
        self.name, self.soc = folder.program.name, folder.layout.chip.name
        self.backend, self.reference, self.entry = "sim", None, None
        self.watcher = Watcher(None)
        self.__doc__ = folder.program.doc

    def values(self, /, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ArgumentError(f"{self.name} is from a folder, whose C++ names no values")

    def call(self, binding: Binding) -> FolderCall:
        return FolderCall(self.folder, binding)

    def profile(self, /, *arguments: Any, **keywords: Any) -> Profile:
        call = self.prepare(*arguments, **keywords)
        assert isinstance(call, FolderCall)
        launches = (
            {"class": each.kernel.cpp_name, "key": each.key, "cores": each.cores}
            for each in call.plan.launches
        )
        subject = Subject(
            name=self.name,
            call=call_in_words(call),
            chip=self.program.chip,
            backend=self.backend,
            platform=self.folder.platform,
            launches=tuple(launches),
            operand_bytes=0,
        )
        return Profile(subject, FolderRecording(call))

    def __getattr__(self, name: str) -> NoReturn:
        """Tools that need generated code ask for one of these."""
        if name not in ("machine", "_for_attached_chip"):
            raise AttributeError(name)
        raise ArgumentError(
            f"{self.name} is from a folder, which can be called and profiled on the "
            "simulator and no more; `dslc check` tests one"
        )


def load_folder(
    source: str | os.PathLike[str],
    soc: str | None,
    backend: str = "sim",
    cores: int | None = None,
    ub_bytes: int | None = None,
    *,
    include_dirs: Sequence[Path] = (),
    flags: Sequence[str] = (),
    auto_sync: bool | None = None,
) -> FolderOperator:
    """Builds its host code, and runs that to read the definition."""
    if backend not in ("auto", "sim"):
        raise ArgumentError(
            f"a folder runs only on the back end `sim`, not {backend!r}"
        )
    layout = find_layout(source, soc)
    platform = shrunk_platform(layout.chip, cores, ub_bytes)
    builder = Builder(layout, include_dirs, flags, auto_sync)
    return FolderOperator(Folder(layout, builder, platform))
