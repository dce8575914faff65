import tomllib

import numpy as np
import pytest

import dslc
from dslc.tuning import tuner
from dslc.tuning.search import Search, Setting, fastest
from support import A2
from support.operators import cli, cli_json, load, write

SIM = ("--backend", "sim", "--soc", A2)
AS_WRITTEN = ("--buffers", 2)


def tables(path):
    return tomllib.loads(path.read_text())["launch"]


def test_the_winner_is_what_a_load_then_runs(tunables, saved):
    source, n = f"{tunables}:sdouble", 20_000
    report = cli_json("tune", source, f"n={n}", "incx=3", "--buffers=2", *SIM)
    assert report["tuning_file"] == str(saved) and report["settings"] > 20
    (winner,), (table,) = report["tuned"]["launches"], tables(saved)
    assert winner["buffers"] == 2  # the author has written 1, so nothing overlaps
    assert winner.items() <= table.items()
    sdouble = dslc.load(source, soc=A2, backend="sim")
    x = np.arange(3 * n, dtype=np.float32)
    (launch,) = sdouble.plan(n, x, 3)
    assert (launch.cores, launch.tile) == (winner["cores"], winner["tile"])
    time = sdouble.profile(n, x, 3).microseconds
    assert time == report["tuned"]["microseconds"] < report["untuned"]["microseconds"]
    sdouble(n, x, 3)
    np.testing.assert_array_equal(x, np.arange(3 * n) * np.tile([2, 1, 1], n))


def test_other_shapes_add_to_the_file_and_the_same_one_replaces(tunables, saved):
    def tune(*arguments):
        return cli("tune", f"{tunables}:blend", *arguments, *AS_WRITTEN, *SIM)

    result = tune("x=float32:300x1", "y=float32:1x500")
    assert "100%" in result.stderr and "%" not in result.stdout
    assert "modelled" in result.stdout and "agree with the reference" in result.stdout
    (first,) = tables(saved)
    tune("x=float32[]")
    kept, second = tables(saved)
    assert kept == first and second["total"] == 1
    tune(*first["call"].split())
    assert tables(saved) == [second, first]
    assert sorted(saved.parent.iterdir()) == [tunables, saved]


def test_the_search_finds_the_floor_of_a_known_bowl(tunables):
    x = np.zeros(400_000, np.float32)

    def prepare(setting):
        return tuner._prepare(load(f"{tunables}:blend"), {"x": x, "y": x}, setting)

    def time(call):
        (launch,) = call.plan.launches
        turns = -(-max(launch.shares) // launch.tile)
        return 10 + 0.1 * abs(launch.cores - 13) + 0.1 * abs(turns - 11)

    steps = []
    search = Search(prepare, time, steps.append)
    search.run(40)
    assert fastest(search.trials).microseconds == 10
    assert search.trials[0].setting == Setting() and len(search.trials) < 100
    assert min(steps) > -1e-9 and sum(steps) == pytest.approx(4)


def test_an_operator_that_is_wrong_is_not_saved(tunables, saved):
    write(tunables, tunables.read_text().replace("x, y: x * 3 + y", "x, y: x * 3 - y"))
    arguments = (f"{tunables}:blend", "x=float32[]", *AS_WRITTEN, *SIM)
    message = cli("tune", *arguments, status=1).stderr
    assert "even when it is not tuned: z[] is" in message
    assert not saved.exists()


def test_a_winner_that_is_wrong_is_not_saved(tunables, version_1, monkeypatch):
    """The fault is planted in the build that has the choices."""
    compile_with, before = tuner.compile_with, version_1.read_bytes()

    def miscompile(entry, chip, **options):
        program = compile_with(entry, chip, **options)
        if "choices" not in options:
            return program
        text = program.files[program.kernel_file].replace("::Add(", "::Mul(")
        return program._replace(files={**program.files, program.kernel_file: text})

    monkeypatch.setattr(tuner, "compile_with", miscompile)
    arguments = (f"{tunables}:sdouble", "n=50", "incx=1", "--buffers=1", *SIM)
    message = cli_json("tune", *arguments, status=1)["error"]["message"]
    assert (
        "fastest setting, sdouble disagrees with the untuned results: x[0]" in message
    )
    assert version_1.read_bytes() == before


def test_a_count_of_buffers_that_changes_the_layout_is_left_out(tunables, saved):
    source = f"{tunables}:lower"
    (short,) = load(source).plan(np.zeros((1, 8), np.float32))
    shape = f"x=float32:2x{short.max_tile // 256 * 256}"
    report = cli_json("tune", source, shape, "--buffers=4", *SIM)
    assert report["tuned"]["launches"][0]["buffers"] == 2
    assert tables(saved)[0]["layout"] == "short rows"


def test_refusals(tunables, saved):
    source = f"{tunables}:blend"
    assert "nothing to tune" in cli("tune", source, "x=0", *SIM, status=1).stderr
    assert "broadcast" in cli("tune", source, "x=3", "y=4", *SIM, status=1).stderr
    cli("tune", source, "--buffers=5", status=2)
    assert not saved.exists()
    saved.write_text("version = 2")
    assert "has version 2" in cli("tune", source, *SIM, status=1).stderr
    assert saved.read_text() == "version = 2"
