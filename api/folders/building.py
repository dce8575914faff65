"""Compiles a folder's host code, the driver, and instances of the folder's kernel."""

import re
from collections.abc import Sequence
from pathlib import Path

from dslc.runtime import cache
from dslc.runtime.errors import ToolchainError
from dslc.runtime.simulator import Unit, simulator_toolchain

from ..calling.backends import target_of
from .layout import Layout, code_of

_ERROR = re.compile(
    r"^(.*?):(?: fatal)? error: (.*)|^.*(?:undefined|multiple) .*", re.M
)
_MISSING = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_MODE = re.compile(r"-DHIGH_(?:PERFORMANCE|PRECISION)\b")
_MOST_ERRORS = 3


class BuildFailure(ToolchainError):
    """The folder does not compile. `errors` are the compiler's first."""

    def __init__(self, heading: str, errors: Sequence[str]) -> None:
        super().__init__("\n  ".join([heading, *errors]))
        self.errors = errors


class Builder:
    """`flags` are the user's `-D`, and `include_dirs` the user's `-I`."""

    # The vendor's compiler is Clang, which takes some code that g++ needs this for.
    options: tuple[str, ...] = ("-O0", "-w", "-fpermissive")

    def __init__(
        self,
        layout: Layout,
        include_dirs: Sequence[Path] = (),
        flags: Sequence[str] = (),
        auto_sync: bool | None = None,
    ) -> None:
        self._layout, self._flags = layout, tuple(flags)
        self._include_dirs = tuple(include_dirs)
        self.auto_sync = layout.auto_sync if auto_sync is None else auto_sync

    def driver(self) -> Path:
        unit = Unit(Path(__file__).with_name("driver.cpp"), ("-O0",))
        return simulator_toolchain().link(
            "driver", [unit], target_of(self._layout.chip)
        )

    def host(self) -> Path:
        layout = self._layout
        sources = layout.host_sources
        code = "".join(map(code_of, [*sources, *layout.files("op_host", ".h")]))
        # Tiling may set a plain number for a key that only the kernel declares.
        keys = [
            path
            for path in layout.files("op_kernel", ".h")
            if path.name not in code and "ASCENDC_TPL_ARGS_DECL" in code_of(path)
        ]
        units = [
            self._unit(source, "op_host.h", "-g1") for source in (*keys[-1:], *sources)
        ]
        return self._link("the host code", units)

    def kernel(self, source: Path, instance: str) -> Path:
        file = cache.store({"instance.cpp": instance}) / "instance.cpp"
        is_told = any(_MODE.match(flag) for flag in self._flags)
        mode = () if is_told else (f"-D{self._layout.mode}=1",)
        unit = self._unit(file, "op_kernel.h", *mode, beside=source)
        return self._link("the kernel", [unit])

    def _unit(
        self, source: Path, prelude: str, *flags: str, beside: Path | None = None
    ) -> Unit:
        return Unit(
            source,
            (*self.options, *flags, *self._flags),
            (*([beside.parent] if beside else []), *self._layout.include_dirs),
            auto_sync=self.auto_sync,
            prelude=f"dslc_sim/{prelude}",
            first_dirs=self._include_dirs,
        )

    def _link(self, part: str, units: Sequence[Unit]) -> Path:
        toolchain, layout = simulator_toolchain(), self._layout
        toolchain.acl_library  # noqa: B018 (its failure is not the folder's)
        try:
            return toolchain.link("libfolder.so", units, target_of(layout.chip))
        except ToolchainError as failure:
            if not (errors := self._errors(str(failure))):
                raise
            heading = f"{part} of {layout.root.name} does not build for the simulator:"
            raise BuildFailure(heading, errors) from None

    def _errors(self, log: str) -> list[str]:
        """One in a header of ours is placed at the folder's line that led to it."""
        root, errors, start = re.escape(f"{self._layout.root}/"), [], 0
        for found in _ERROR.finditer(log):
            place, message = found[1] or "", found[2] or found[0]
            places = [
                *re.findall(rf"^{root}(.+?:\d+)", place),
                *re.findall(rf"{root}(.+?:\d+)\S* +required", log[start : found.end()]),
                *re.findall(rf"{root}(.+?:\d+)\S* note: in ", log[found.end() :]),
                *re.findall(rf"from {root}(.+?:\d+)", log[start : found.end()]),
                Path(place).name,
            ]
            start = found.end()
            if missing := _MISSING.fullmatch(message):
                message = (
                    f"neither the folder nor dslc has {missing[1] or missing[2]}; "
                    "give a folder that holds it with -I"
                )
            errors.append(f"{places[0]}: {message}".removeprefix(": "))
        return list(dict.fromkeys(errors))[:_MOST_ERRORS]
