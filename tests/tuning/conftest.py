import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def tunables(tmp_path, monkeypatch):
    """A copy of tunables.py, in the current folder."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(HERE / "tunables.py", tmp_path))


@pytest.fixture
def saved(tunables):
    """Where its tuning file goes."""
    return tunables.with_name("tunables.tuning.toml")


@pytest.fixture
def version_1(saved):
    """Its tuning file, as version 1 wrote it. That text must never change."""
    return Path(shutil.copy(HERE / "version_1.toml", saved))
