"""These tests share the benchmarks' experiments and baselines."""

import sys

from support import ROOT

sys.path.append(str(ROOT / "benchmarks"))
