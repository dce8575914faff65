"""Compares the library's generated text and modelled times with another commit's.

    python tools/replay.py REV [--text] [--limit RATIO] [OPERATOR ...]

It prints how many lines of each operator changed, and for some calls the modelled cold
time now over the time then. --text prints the differences too. It exits with 1 if a
ratio is over the limit.
"""

import argparse
import difflib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SOCS = ("Ascend910B3", "Ascend950PR_9579")
SIZES = (2**8, 3 * 2**11 + 1, 2**16, 3 * 2**18 + 1, 2**22)
INCREMENTS = ((1, 1), (-1, -1), (2, 1), (1, 2), (2, -3), (9, 9))


def calls() -> Iterator[tuple[str, list[Any]]]:
    """An operator and its arguments; a list is a tensor's dtype and shape."""
    for n in SIZES:
        for dtype in ("complex32", "complex64", "float32"):
            yield "real", [[dtype, n]]
        for incx, incy in INCREMENTS if n <= 2**16 else INCREMENTS[:2]:
            x, y = (["complex64", n * abs(each)] for each in (incx, incy))
            yield "ccopy", [n, x, incx, y, incy]
        for dtype in ("float16", "float32"):
            yield "add", [[dtype, n], [dtype, n]]
        yield "sdot", [n, ["float32", n], 1, ["float32", n], 1, ["float32", 1]]
    for shape in ((64, 100), (1024, 4096), (2**18, 3), (16, 2**17)):
        x = ["float32", *shape]
        yield "add", [x, ["float32", shape[1]]]
        yield "add", [x, ["float32", shape[0], 1]]
        yield "softmax", [x]
        yield "rms_norm", [x, ["float32", shape[1]]]


def measure(names: list[str]) -> dict[str, Any]:
    """Runs in a process of its own, with one commit's package and benchmarks."""
    from recordings import operator, record_call, tensor

    texts, times = {}, {}
    for soc in SOCS:
        for name in names:
            files = operator(name, soc).program.files
            own = (text for file, text in files.items() if not file.startswith("dslc_"))
            texts[f"{name}, {soc}"] = "".join(own)
        for name, given in (call for call in calls() if call[0] in names):
            arguments = (tensor(*x) if isinstance(x, list) else x for x in given)
            recording = record_call(operator(name, soc), *arguments)
            times[f"{name}{given}, {soc}"] = recording.model("cold").microseconds
    return {"texts": texts, "times": times}


def environment_of(tree: Path, scratch: Path) -> dict[str, str]:
    """One in which the five folders of a tree are the package."""
    package = scratch / "dslc"
    package.mkdir(parents=True)
    folders = (tree / name for name in ("dsl", "lowering", "ops", "runtime"))
    for source in (*(tree / "api").iterdir(), *folders):
        (package / source.name).symlink_to(source)
    path = os.pathsep.join(map(str, (scratch, tree / "benchmarks")))
    return {**os.environ, "PYTHONPATH": path}


def measured_in(tree: Path, scratch: Path, names: list[str]) -> Any:
    command = [sys.executable, __file__, "--measure", "HEAD", *names]
    environment = environment_of(tree, scratch)
    return json.loads(subprocess.check_output(command, env=environment))


def checked_out(revision: str, folder: Path) -> Path:
    archive = folder / "tree.tar"
    subprocess.run(["git", "archive", "-o", archive, revision], cwd=ROOT, check=True)
    with tarfile.open(archive) as tree:
        tree.extractall(folder / "tree")
    return folder / "tree"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("revision")
    parser.add_argument("operators", nargs="*")
    parser.add_argument("--text", action="store_true", help="print the differences")
    parser.add_argument("--limit", type=float, default=1.03)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    names = options.operators or sorted(p.stem for p in ROOT.glob("ops/[a-z]*.py"))
    if options.measure:
        print(json.dumps(measure(names)))
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            then = measured_in(
                checked_out(options.revision, folder), folder / "a", names
            )
            now = measured_in(ROOT, folder / "b", names)
        except subprocess.CalledProcessError:
            return 2  # it has said why
    for name, text in now["texts"].items():
        lines = then["texts"][name].splitlines(), text.splitlines()
        diff = list(difflib.unified_diff(*lines, lineterm=""))[2:]
        changed = sum(line[0] in "+-" for line in diff)
        print(f"{name}: {len(lines[0])} lines, now {len(lines[1])}; {changed} differ")
        if options.text:
            print("\n".join(diff))
    ratios = {call: time / then["times"][call] for call, time in now["times"].items()}
    for call, ratio in ratios.items():
        verdict = "SLOWER" if ratio > options.limit else ""
        print(f"{verdict:7}{ratio:6.3f}x {now['times'][call]:9.2f} us  {call}")
    return int(any(ratio > options.limit for ratio in ratios.values()))


if __name__ == "__main__":
    sys.exit(main())
