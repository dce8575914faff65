import subprocess
import sys

import pytest

from dslc.runtime import cache
from dslc.runtime.errors import ToolchainError
from dslc.runtime.places import cache_root

# Says when it is filling the entry, then waits for a line before it finishes.
BUILDER = """
import sys
from dslc.runtime import cache

def fill(folder):
    (folder / "first").write_text(sys.argv[1])
    print("filling", flush=True)
    sys.stdin.readline()
    (folder / "second").write_text(sys.argv[1])

print("started", flush=True)
print((cache.entry("test", ["key"], fill) / "second").read_text())
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DSLC_CACHE_DIR", str(tmp_path / "cache"))


def start_builder(name):
    builder = subprocess.Popen(
        [sys.executable, "-c", BUILDER, name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert builder.stdout.readline() == "started\n"
    return builder


def test_an_entry_is_filled_once_for_each_key():
    filled = []
    keys = [["a", "b"], ["ab"], ["b", "a"], ["a", "b"]]
    folders = [cache.entry("test", key, filled.append) for key in keys]
    assert len(filled) == len(set(folders)) == 3
    assert folders[0] == folders[3]


def test_parallel_builds_share_one_result():
    first = start_builder("first")
    assert first.stdout.readline() == "filling\n"
    second = start_builder("second")
    assert first.communicate("\n")[0] == "first\n"
    assert second.communicate("\n")[0] == "first\n"


def test_a_killed_build_leaves_no_entry_and_no_lock():
    killed = start_builder("killed")
    assert killed.stdout.readline() == "filling\n"
    killed.kill()
    killed.communicate()
    assert start_builder("next").communicate("\n")[0] == "filling\nnext\n"
    assert [path.read_text() for path in cache_root().rglob("first")] == ["next"]


def test_a_failed_build_is_not_kept():
    def fail(folder):
        (folder / "half").touch()
        raise ToolchainError("no")

    with pytest.raises(ToolchainError):
        cache.entry("test", ["key"], fail)
    assert not list(cache_root().rglob("half"))
    assert not list(cache.entry("test", ["key"], lambda _: None).iterdir())


def test_an_unusable_folder_is_explained(tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(ToolchainError, match="DSLC_CACHE_DIR"):
        cache.store({"a": "b"})
