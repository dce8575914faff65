"""Where things are on this machine. Cheap to import, for callers that build nothing."""

import os
from pathlib import Path

_CANN_VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")
_USUAL_CANN_HOMES = (
    "/usr/local/Ascend/cann",
    "/usr/local/Ascend/ascend-toolkit/latest",
    "~/Ascend/cann",
    "~/Ascend/ascend-toolkit/latest",
)


def cache_root() -> Path:
    """`DSLC_CACHE_DIR`, or `dslc` in the user's cache folder."""
    if chosen := os.environ.get("DSLC_CACHE_DIR"):
        return Path(os.path.expanduser(chosen)).absolute()
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "dslc").absolute()


def cann_variable() -> str | None:
    """The environment variable that says where CANN is, if one is set."""
    return next(filter(os.environ.get, _CANN_VARIABLES), None)


def cann_home() -> Path | None:
    """The folder that the environment names, or else a usual one that exists."""
    if variable := cann_variable():
        return Path(os.environ[variable]).absolute()
    usual = (Path(os.path.expanduser(home)) for home in _USUAL_CANN_HOMES)
    return next(filter(os.path.isdir, usual), None)
