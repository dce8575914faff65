"""The pytest plugin: `--soc` and `--backend` for `dslc.testing`.

Every project that has dslc installed loads this file, so it imports nothing of dslc's.
"""

from __future__ import annotations

from typing import Any

import pytest

_OPTIONS: dict[str, dict[str, Any]] = {
    "soc": {"metavar": "NAME", "help": "the chip or family that dslc.testing uses"},
    "backend": {
        "choices": ("auto", "sim", "npu"),
        "help": "where dslc.testing runs: the simulator or an NPU",
    },
}
_configs: list[pytest.Config] = []  # pytest may be run from within pytest


def chosen_target() -> tuple[str | None, str]:
    """The SoC and the back end that pytest's command line names."""
    options = vars(_configs[-1].option) if _configs else {}
    return options.get("dslc_soc"), options.get("dslc_backend") or "auto"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("dslc")
    for name, settings in _OPTIONS.items():
        help = f"{settings['help']}; also --{name}, unless the project has its own"
        group.addoption(f"--dslc-{name}", **settings | {"help": help})


@pytest.hookimpl(trylast=True)  # after the conftest.py files have added their options
def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> None:
    """Claims a short name only if it is used, and no conftest.py or plugin has it."""
    if any(word.partition("=")[0] in ("--soc", "--backend") for word in args):
        unclaimed = parser.parse_known_and_unknown_args(args)[1]
        for name, settings in _OPTIONS.items():
            if any(word.partition("=")[0] == f"--{name}" for word in unclaimed):
                group = parser.getgroup("dslc")
                group.addoption(f"--{name}", dest=f"dslc_{name}", **settings)


def pytest_configure(config: pytest.Config) -> None:
    _configs.append(config)
    config.add_cleanup(lambda: _configs.remove(config))
