"""Tiling keys, largest tiles, C prototypes and the fields of `--json`."""

import shlex
import subprocess
import tomllib

import pytest
from released_support import STORED, copy_stored, fields, keywords

from support import A2, A950
from support.operators import cli, cli_json, load

KEYS = {}  # by operator, the key of each call
for line in (STORED / "keys.txt").read_text().splitlines():
    name, rest = line.split(" ", 1)
    call, key = rest.split(" -> ")
    KEYS.setdefault(name, {})[call] = [int(key)]

COMMANDS = tomllib.loads((STORED / "json_fields.toml").read_text())["command"]


@pytest.mark.parametrize("name", KEYS)
def test_tiling_keys(name, soc):
    plan = load(name, soc).plan
    found = {call: [each.key for each in plan(**keywords(call))] for call in KEYS[name]}
    assert found == KEYS[name]


@pytest.mark.parametrize(
    ("source", "call", "largest"),
    [
        ("real", "input=complex32:8", {A2: 16256, A950: 21120}),
        ("real", "input=complex64:8", {A2: 8064, A950: 10496}),
        ("real", "input=float16:8", {A2: 49024, A950: 63360}),
        ("real", "input=float32:8", {A2: 24448, A950: 31616}),
        *(
            (name, f"n=8 x={t}:8 incx=1 y={t}:8 incy=1", {A2: 24512, A950: 31712})
            for name, t in (("scopy", "float32"), ("ccopy", "complex64"))
        ),
        # On A2 the compiler adds a gap between the two queues.
        (f"{STORED}/mine.py:double", "x=float32:8", {A950: 15856}),
    ],
    ids=lambda value: value.rpartition("/")[2] if isinstance(value, str) else "",
)
def test_the_largest_tile_where_the_queues_fix_it(source, call, largest):
    for soc, tile in largest.items():
        (launch,) = load(source, soc).plan(**keywords(call))
        assert launch.max_tile == tile


def test_c_prototypes(tmp_path):
    operators = [f"--with={name}" for name in KEYS]
    program = tmp_path / "program"
    cli("cc", STORED / "prototypes.c", *operators, "-Werror", "-o", program)
    assert subprocess.run([program]).returncode == 0


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command["line"])
def test_json_keeps_its_fields(command, tmp_path, monkeypatch):
    """Fields may be added, and one that was null may have gained a value."""
    monkeypatch.chdir(tmp_path)
    copy_stored(tmp_path, "mine.py", "blend.csv")
    report = cli_json(*shlex.split(command["line"]), status=command["status"])
    found = set(fields(report))
    found |= {f"{field.rpartition(' ')[0]} null" for field in found}
    assert report["version"] == 1
    assert [field for field in command["fields"] if field not in found] == []
