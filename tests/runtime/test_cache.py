import os
import subprocess
import sys
import time

import pytest

from dslc.runtime import cache
from dslc.runtime.errors import ToolchainError
from dslc.runtime.places import cache_root
from support.operators import cli, cli_json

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
    assert start_builder("next").communicate("\n")[0].endswith("next\n")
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


def test_a_child_of_a_fork_does_not_keep_a_build_s_lock():
    script = """
import os, sys
from dslc.runtime import cache

def fork(folder):
    if os.fork() == 0:
        sys.stdin.readline()
        os._exit(0)
    raise SystemExit

cache.entry("test", ["key"], fork)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as one:
        assert one.wait() == 0  # its child lives until the pipe is closed
        assert start_builder("next").communicate("\n", 60)[0].endswith("next\n")


def megabyte(name):
    return cache.store({name: "x" * 999_000})


def let_an_hour_pass():
    for path in cache_root().glob("*/**/*"):
        then = path.stat().st_mtime - 3600
        os.utime(path, (then, then))


def test_over_the_limit_what_was_used_longest_ago_goes(monkeypatch):
    monkeypatch.setenv("DSLC_CACHE_MB", "3")
    folders = {}
    for name in "abcade":
        folders[name] = megabyte(name)
        let_an_hour_pass()
    assert [name for name in folders if folders[name].exists()] == ["a", "d", "e"]


def test_what_a_running_build_may_need_stays(monkeypatch):
    monkeypatch.setenv("DSLC_CACHE_MB", "0")
    old, recent = megabyte("old"), megabyte("recent")
    let_an_hour_pass()
    os.utime(recent.parent, (time.time() - 60,) * 2)
    new = megabyte("new")
    assert (old.exists(), recent.exists(), new.exists()) == (False, True, True)


@pytest.mark.parametrize("limit", ["2 GB", "-1", "1.5"])
def test_a_bad_limit_is_explained(monkeypatch, limit):
    monkeypatch.setenv("DSLC_CACHE_MB", limit)
    assert "no whole number of megabytes" in cli("cache", status=1).stderr
    with pytest.raises(ToolchainError, match="DSLC_CACHE_MB"):
        megabyte("a")


def test_damage_is_reported():
    megabyte("whole")
    (megabyte("emptied") / "emptied").write_text("")
    report = cli_json("cache")
    assert (report["entries"], report["damaged"]) == (2, 1)
    assert 999_000 < report["bytes"] < 10**6
    assert "damaged: 1," in cli("doctor").stdout


def test_clearing_leaves_other_files_and_a_running_build():
    assert cli_json("cache", "--clear")["entries"] == 0  # there is no folder yet
    released = {f"v1/unit/{'0' * 24}/unit.o": "", "parser/grammar-0": ""}
    mine = {"notes.txt": "", "v1/models/weights": "", "parser/parser.py": ""}
    cache.write_files(cache_root(), released | mine)
    entry = megabyte("a")
    builder = start_builder("running")
    assert builder.stdout.readline() == "filling\n"
    assert cli_json("cache", "--clear")["entries"] == 0
    assert builder.communicate("\n")[0] == "running\n"
    assert not entry.exists()
    assert {n for n in released | mine if (cache_root() / n).exists()} == set(mine)
