import collections
import itertools
import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dslc
from dslc.calling.binding import Placeholder
from dslc.profiling import timeline
from dslc.profiling.running import expendable_arrays, measure
from support import A2, ROOT
from support.operators import cli, cli_json, load

SIM = ("--backend", "sim", "--soc", A2)
TUNABLES = Path(__file__).with_name("tunables.py")
BLEND, LOWER, SDOUBLE = (f"{TUNABLES}:{n}" for n in ("blend", "lower", "sdouble"))
TWO_PASSES = ROOT / "tests/founding/two_pass_ccopy.py"


def floats(*shape):
    return Placeholder(np.dtype(np.float32), shape)


def blend(n, **platform):
    return load(BLEND).on_platform(**platform).profile(floats(n), floats(n))


def timelines(page):
    found = re.findall(r'<script type="application/json">(.*?)</script>', page)
    return list(map(json.loads, found))


def test_counts():
    n = 1_000_003
    profile, (launch,) = blend(n), load(BLEND).plan(floats(n), floats(n))
    tiles = sum(math.ceil(share / launch.tile) for share in launch.shares)
    assert (profile.launches, profile.bytes, profile.bursts) == (1, 12 * n, 3 * tiles)
    assert profile.modelled and isinstance(profile, dslc.Profile)
    assert set(profile.pipes) == {"MTE2", "V", "MTE3", "S"}
    assert all(0 < share < 1 for share in profile.pipes.values())
    assert f"{profile.microseconds:.2f} us warm, modelled" in repr(profile)


def test_the_roofline_is_the_launch_plus_the_bytes_at_the_published_rate():
    n = 1 << 22
    warm = blend(n)
    launch = warm.as_dict()["launches"][0]["launch_microseconds"]
    assert warm.roofline_microseconds == pytest.approx(launch + 12 * n / 6.0e6)
    assert warm.cold().roofline_microseconds == pytest.approx(launch + 12 * n / 2.15e6)
    assert warm.cold().microseconds > 1.5 * warm.microseconds


def test_events_give_the_time_that_is_modelled_for_a_dry_run():
    x = np.ones(100_000, np.float32)
    call = load(BLEND).prepare(x, x.copy())
    with expendable_arrays(call) as addresses:
        measured = measure(call, addresses).microseconds
    assert measured == pytest.approx(blend(x.size).microseconds, rel=0.01)


def test_no_array_changes():
    values = np.arange(5000, dtype=np.float32)
    x, out = values.copy(), values.copy()
    load(SDOUBLE).profile(x.size, x, 1)
    load(BLEND).profile(x, x, out=out)
    on_device = dslc.to_device(values, "sim")
    load(SDOUBLE).profile(x.size, on_device, 1)
    for array in (x, out, on_device.numpy()):
        np.testing.assert_array_equal(array, values)


def test_timing_with_events_runs_on_copies_that_lie_as_the_originals_do():
    values = np.arange(6000, dtype=np.float32)
    memory, y = dslc.to_device(values, "sim"), dslc.to_device(values[:5000], "sim")
    x = memory[3:5003]
    call = load(BLEND).prepare(x, y, out=x)
    with expendable_arrays(call) as addresses:
        assert addresses["x"] == addresses["z"] != x.pointer
        assert addresses["x"] % 512 == x.pointer % 512
        assert addresses["y"] == y.pointer
        measure(call, addresses)
    np.testing.assert_array_equal(memory.numpy(), values)


@pytest.mark.parametrize(
    ("profiled", "pattern"),
    [
        (lambda: blend(8), "Launch overhead: starting 1 core "),
        (lambda: blend(1 << 23).cold(), "HBM bandwidth"),
        (
            lambda: load(LOWER).profile(floats(2048, 2048)),
            r"The vector pipe: .* at tunables.py:15 ",
        ),
        (
            lambda: load(SDOUBLE).profile(1 << 18, floats(1 << 22), 16),
            "bursts of (only )?4 bytes",
        ),
        (
            lambda: load(SDOUBLE).on_platform(cores=1).profile(10**6, floats(10**6), 1),
            "(Waiting|Loads|Stores): ",
        ),
    ],
)
def test_the_bottleneck(profiled, pattern):
    assert re.search(pattern, profiled().bottleneck)


def test_one_limit_binds_and_no_call_passes_it():
    for profile, name in (
        (blend(8), "launch overhead"),
        (blend(1 << 23).cold(), "HBM bandwidth"),
        (load(LOWER).profile(floats(2048, 2048)), "the vector pipe"),
    ):
        facts, text = profile.as_dict(), str(profile)
        assert facts["limit"] == name and 0.75 < facts["limit_share"] <= 1
        assert f"{facts['limit_share']:.0%}  of the speed that {name} allows" in text
        assert profile.bottleneck.lower().startswith(name.lower())
        assert "roofline" not in text + profile.html()
    overhead = facts["launches"][0]["launch_microseconds"] / profile.microseconds
    assert facts["limit_share"] == pytest.approx(overhead + profile.pipes["V"])


def test_short_bursts_are_marked_as_unvalidated():
    assert "unvalidated" in str(load(SDOUBLE).profile(1000, floats(3000), 3))
    assert "unvalidated" not in str(load(SDOUBLE).profile(3, floats(3), 1))


def test_a_call_that_launches_nothing():
    profile = blend(0)
    assert (profile.microseconds, profile.launches, profile.bytes) == (0, 0, 0)
    assert "launches nothing" in str(profile) and "launches nothing" in profile.html()
    assert all(e["ph"] == "M" for e in json.loads(profile.trace())["traceEvents"])


def test_the_trace_holds_every_byte_in_slices_that_do_not_overlap(tmp_path):
    n = 3000
    x, y = np.zeros(2 * n, np.complex64), np.zeros(3 * n, np.complex64)
    profile = load(TWO_PASSES).profile(n, x, 2, y, 3)
    profile.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["tid"]].append(event)
    (launches,) = [tracks.pop(tid) for tid in names if names[tid] == "launches"]
    first, _, second, _ = launches
    assert second["ts"] == first["dur"]
    end = second["ts"] + second["dur"]
    assert end == pytest.approx(profile.microseconds, abs=0.002)
    for track in tracks.values():
        for a, b in itertools.pairwise([*track, {"ts": end}]):
            assert a["ts"] + a["dur"] <= b["ts"] + 1e-9
    stores = [e for tid in tracks if "MTE3" in names[tid] for e in tracks[tid]]
    assert sum(event["args"]["bytes"] for event in stores) == 8 * n


def test_the_page_stands_alone_and_draws_what_was_modelled():
    profile = blend(500_000)
    page, (facts,) = profile.html(), profile.as_dict()["launches"]
    assert not re.search(r"\b(src|href)=|url\(|@import|https?:", page)
    (data,) = timelines(page)
    assert len(data["cores"]) == facts["cores"]
    for pipe in ("MTE2", "V", "MTE3"):
        busy = np.mean([sum(core[pipe][1::3]) for core in data["cores"]])
        assert busy / data["end"] == pytest.approx(profile.pipes[pipe], rel=0.02)
    for buffer in facts["buffers"]:
        assert f"{buffer['bytes']:,} bytes at 0x{buffer['address']:05x}" in page


def test_the_map_of_ub_shows_the_buffers_that_tiling_adds_to_a_plain_copy():
    (facts,) = load("real").profile(floats(1 << 21)).as_dict()["launches"]
    assert [buffer["copies"] for buffer in facts["buffers"]] == [4]
    assert facts["ub_used"] == 4 * 4 * facts["tile"]


def test_a_long_timeline_is_cut_and_says_so():
    profile = blend(1 << 22, cores=1, tile=128)
    page = profile.html()
    (data,) = timelines(page)
    assert data["limit"] == timeline.SPANS_PER_PIPE == len(data["cores"][0]["V"]) // 3
    assert "as far as drawn" in page and len(page) < 2_000_000
    assert profile.bursts == 3 * (1 << 22) // 128


def test_source_text_is_escaped(tunables):
    odd = tunables.rename("<b>&.py")
    page = dslc.load(f"{odd}:blend", backend="sim").profile(floats(9), floats(9)).html()
    assert "<b>&.py" not in page and "&lt;b&gt;&amp;.py:8" in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_runs_in_a_browser(tmp_path):
    blend(1 << 20).save_html(tmp_path / "page.html")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --dump-dom
        --enable-logging=stderr""".split()  # noqa: SIM905
    flags += [
        f"--user-data-dir={tmp_path}/user",
        *["--no-sandbox"] * (not os.geteuid()),
    ]
    done = subprocess.run(
        ["chromium", *flags, (tmp_path / "page.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "Uncaught" not in done.stderr
    assert re.search(r'<canvas class="overview" width="\d+"', done.stdout)  # drawn last


def test_the_command(tmp_path):
    page, trace = tmp_path / "out/page.html", tmp_path / "trace.json"
    arguments = ("profile", BLEND, "x=float32:100000", *SIM)
    text = cli(*arguments, "--html", page, "--trace", trace).stdout
    profile = blend(100_000)
    assert text == f"{profile}\nwrote {page}\nwrote {trace}\n"
    assert "modelled for Ascend910B3" in text and profile.bottleneck in text
    assert (page.read_text(), trace.read_text()) == (profile.html(), profile.trace())
    report = cli_json(*arguments, "--cold")
    assert (report["l2"], report["bytes"]) == ("cold", 1_200_000)
    assert report["microseconds"] == profile.cold().microseconds


def test_the_command_writes_all_or_nothing(tmp_path):
    page, blocker = tmp_path / "page.html", tmp_path / "file"
    blocker.touch()
    arguments = ("profile", BLEND, *SIM, "--html", page, "--trace")
    assert "cannot write" in cli(*arguments, blocker / "trace", status=1).stderr
    assert "the same file" in cli(*arguments, page, status=2).stderr
    assert list(tmp_path.iterdir()) == [blocker]
