"""The vendor's toolchain: finds CANN, and builds with its `bisheng` compiler."""

import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path

import attrs

from . import cache
from .compiler import Compiler
from .errors import ToolchainError
from .places import cann_home, cann_variable
from .target import Target

_OLDEST = (8, 5)  # the first release whose bisheng fully supports <<<>>> libraries
_LIBRARIES = ("runtime", "tiling_api", "platform", "c_sec", "m", "dl")
SET_UP = "Run `source <CANN folder>/set_env.sh`, or set ASCEND_HOME_PATH."


@attrs.frozen
class CannToolchain:
    """An installation of CANN."""

    home: Path

    @property
    def version(self) -> tuple[int, int] | None:
        """The release, if the installation states it."""
        header = _text(self._host_dir / "include/version/asc_devkit_version.h")
        stated = re.search(
            r"ASC_DEVKIT_MAJOR\s+(\d+).*?ASC_DEVKIT_MINOR\s+(\d+)", header, re.DOTALL
        ) or re.search(r"\[[\d.]+:(\d+)\.(\d+)", _text(self.home / "version.cfg"))
        return (int(stated[1]), int(stated[2])) if stated else None

    @property
    def compiler(self) -> Compiler:
        """bisheng, if the installation has one that is new enough."""
        version = self.version
        if version is not None and version < _OLDEST:
            raise ToolchainError(
                f"CANN {version[0]}.{version[1]} at {self.home} is too old\n"
                f"Install CANN {_OLDEST[0]}.{_OLDEST[1]} or later."
            )
        expected = self._host_dir / "ccec_compiler/bin/bisheng"
        for program in (expected, self.home / "bin/bisheng"):
            if program.is_file():
                return Compiler(program)
        raise ToolchainError(
            f"CANN at {self.home} has no compiler: {expected} is missing\n"
            "Install the CANN toolkit package, which holds bisheng."
        )

    @property
    def acl_library(self) -> Path:
        """ACL, under its present name or its older one."""
        for name in ("libacl_rt.so", "libascendcl.so"):
            if (path := self.home / "lib64" / name).is_file():
                return path
        raise ToolchainError(
            f"CANN at {self.home} has no lib64/libacl_rt.so or libascendcl.so\n{SET_UP}"
        )

    def build_library(
        self, name: str, files: Mapping[str, str], target: Target
    ) -> Path:
        """Builds generated code, unchanged, into `lib<name>.so`."""
        compiler, library = self.compiler, f"lib{name}.so"
        sources = cache.store(files)
        acl = self.acl_library.stem.removeprefix("lib")
        arguments = [
            f"--npu-arch=dav-{target.arch}",
            *("-O2", "-std=c++17", "-fPIC", "-shared"),
            *(str(sources / file) for file in files if file.endswith(".asc")),
            f"-I{self.home / 'include'}",
            f"-L{self.home / 'lib64'}",
            *(f"-l{needed}" for needed in (acl, *_LIBRARIES)),
        ]

        def fill(folder: Path) -> None:
            printed = compiler.run([*arguments, "-o", folder / library], folder)
            if not (folder / library).is_file():
                raise ToolchainError(f"bisheng wrote no {library}\n{printed}".strip())

        inputs = [*compiler.identity(), str(self.version), library, *arguments]
        return cache.entry("library", inputs, fill) / library

    @property
    def _host_dir(self) -> Path:
        return self.home / f"{platform.machine()}-linux"


def find_cann() -> CannToolchain:
    """The installation that the environment names, or else one in a usual place."""
    home = cann_home()
    if home is None:
        raise ToolchainError(f"CANN was not found\n{SET_UP}")
    if not os.path.isdir(home):
        raise ToolchainError(
            f"{cann_variable()} names {home}, which is not a folder\n{SET_UP}"
        )
    return CannToolchain(home)


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""
