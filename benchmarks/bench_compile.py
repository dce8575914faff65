"""How long the compiler, a first build and a cached load take."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Report, interleaved

OPS = Path(__file__).parents[1] / "ops"
DSLC = Path(sys.executable).with_name("dslc")
COUNT_PROCESSES = """
import sys
started = []
starters = ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system")
sys.addaudithook(lambda event, _: event in starters and started.append(event))
import dslc
dslc.load(sys.argv[1], backend="sim")
print(len(started))
"""


def main(scratch):
    # With compiled .pyc files on both sides, as after an ordinary installation.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(scratch / "pyc")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*command):
        return subprocess.check_output(command, env=environment, cwd=scratch)

    def first_build(name, soc):
        """An operator under a new name has new text, so nothing of it is cached."""
        fresh = f"{name}_{os.urandom(4).hex()}"
        text = (OPS / f"{name}.py").read_text().replace(f"def {name}(", f"def {fresh}(")
        (scratch / f"{name}.py").write_text(text.replace("from .", "from dslc.ops."))
        start = time.perf_counter()
        run(DSLC, "compile", f"{name}.py", "--soc", soc, "--backend", "sim")
        return time.perf_counter() - start

    with Report("Compiling") as report:
        emit, numpy = interleaved(
            [
                lambda: run(DSLC, "compile", OPS / "real.py", "--emit-only"),
                lambda: run(sys.executable, "-c", "import numpy"),
            ],
            rounds=15,
        )
        report.ratio("compile real --emit-only, against import numpy", emit, numpy, 2.2)

        for soc in ("Ascend910B", "Ascend950PR"):
            run(DSLC, "compile", OPS / "real.py", "--soc", soc, "--backend", "sim")
            for name in ("real", "ccopy"):
                seconds = statistics.median(first_build(name, soc) for _ in range(3))
                report.at_most(f"first build of {name} for {soc}", seconds, 3, " s")

        started = int(run(sys.executable, "-c", COUNT_PROCESSES, OPS / "real.py"))
        report.at_most("processes that a cached load starts", started, 0, "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
