"""The operators of examples/cann_bench, judged by a copy of CANN Bench.

The benchmark's own evaluator makes the inputs, runs its goldens and compares, so this
needs PyTorch and PyYAML. Times are modelled cold, or with --backend npu measured.
"""

import argparse
import copy
import importlib
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

import dslc
from dslc.calling.binding import Placeholder

EXAMPLES = Path(__file__).parents[1] / "examples" / "cann_bench"
TIMES = {"Ascend910B2": "910b2.json", "Ascend950PR": "950pr.json"}
# A case that its first axis cannot bring within so many times --most is left out.
CUT_REACH = 8


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a copy of CANN Bench")
    parser.add_argument(
        "tasks", nargs="*", help="by default, all that have an operator"
    )
    parser.add_argument("--soc", choices=TIMES, default="Ascend910B2")
    parser.add_argument("--backend", choices=("sim", "npu"), default="sim")
    parser.add_argument("--most", type=int, help="cut first axes to so many elements")
    parser.add_argument("--no-times", action="store_true", help="only check the values")
    given = parser.parse_args()
    if given.folder and not (given.folder / "src" / "kernel_eval").is_dir():
        parser.error(
            f"{given.folder} is no copy of CANN Bench: it has no src/kernel_eval"
        )
    for task in given.tasks:
        if not (EXAMPLES / f"{task}.py").exists():
            parser.error(f"examples/cann_bench has no operator for `{task}`")
    return given


def evaluator(folder, reports):
    sys.path.insert(0, str(folder / "src"))
    sys.dont_write_bytecode = True  # into the user's copy
    importlib.import_module("kernel_eval.benches")
    config = importlib.import_module("kernel_eval.config").Config(
        tasks_root=str(folder / "tasks"),
        reports_dir=reports,
        device_type="cpu",
        enable_profiler=False,
    )
    return importlib.import_module("kernel_eval.eval.evaluator").Evaluator(config)


def converted(value, convert, kind):
    if isinstance(value, list | tuple):
        return type(value)(converted(each, convert, kind) for each in value)
    return convert(value) if isinstance(value, kind) else value


def on_tensors(op, arrays):
    """The operator as the evaluator calls one, which is with PyTorch's tensors.

    A call leaves its arguments in `arrays`.
    """
    import torch

    def to_numpy(tensor):
        if tensor.dtype == torch.bfloat16:
            return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        return tensor.numpy()

    def to_torch(array):
        if array.dtype == ml_dtypes.bfloat16:
            return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(array)

    def call(**given):
        for name, value in given.items():
            arrays[name] = converted(value, to_numpy, torch.Tensor)
        return converted(op(**arrays), to_torch, np.ndarray)

    return call


def is_shape(entry):
    return isinstance(entry, list) and all(isinstance(extent, int) for extent in entry)


def shapes_in(entry):
    if is_shape(entry):
        return [entry]
    return [shape for each in entry or () for shape in shapes_in(each)]


def largest(case):
    return max(map(math.prod, shapes_in(case.input_shapes)))


def cut(case, most):
    """With a shorter first axis, in the first input and in those that share it."""
    first = shapes_in(case.input_shapes)[0]
    extent = max(first[0] * most // largest(case), min(first[0], 2))
    extent += (first[0] - extent) % 2  # an axis that halves still does

    def shortened(entry):
        if not is_shape(entry):
            return entry and [shortened(each) for each in entry]
        is_weight = len(entry) < len(first) and entry[:1] in (first[-1:], first[1:2])
        return (
            [extent, *entry[1:]] if entry[:1] == first[:1] and not is_weight else entry
        )

    shorter = copy.copy(case)
    shorter.input_shapes = shortened(case.input_shapes)
    return shorter


def without_data(op, case):
    """The arguments of the whole case."""
    inputs = [tensor for tensor in op.program.tensors if tensor.role != "out"]
    dtypes = case.dtypes * len(inputs) if len(case.dtypes) == 1 else case.dtypes
    given = {
        name: float(v) if v in ("inf", "-inf", "nan") else v
        for name, v in case.attrs.items()
    }
    for tensor, entry, name in zip(inputs, case.input_shapes, dtypes, strict=False):
        if entry is not None and name is not None:
            dtype = np.dtype(getattr(ml_dtypes, name, name))
            each = [Placeholder(dtype, tuple(shape)) for shape in shapes_in(entry)]
            given[tensor.name] = each if tensor.is_list else each[0]
    return given


def microseconds(op, given, backend):
    profile = op.profile(**given)
    return (profile.cold() if backend == "sim" else profile).microseconds


def run_task(task, judge, vendor, given):
    """Prints its row, and gives the cases passed and those run."""
    (folder,) = (given.folder / "tasks").glob(f"level*/{task}")
    level = folder.parent.name
    op = dslc.load(EXAMPLES / f"{task}.py", soc=given.soc, backend=given.backend)
    cases = judge.case_loader.scan_by_rel_path(f"{level}/{task}")
    passed, were_cut, failures, ratios, points = 0, 0, [], [], 0.0
    needs_data = bool(op.program.unit.steered_by_data)  # so a cut case gives no time
    is_timed = not (given.no_times or (needs_data and given.most))
    for case in cases:
        is_cut = bool(given.most) and largest(case) > given.most
        tried = cut(case, given.most) if is_cut else case
        if is_cut and largest(tried) > CUT_REACH * given.most:
            continue
        were_cut += is_cut
        arrays = {}
        result = judge.evaluate_case(tried, ai_op_func=on_tensors(op, arrays))
        if not result.success:
            failures.append(f"    case {case.case_num}: {result.error_msg[:200]}")
            continue
        passed += 1
        if is_timed:
            times = vendor[level][task][str(case.case_num)]
            theirs, floor = times["baseline_perf_us"], times["t_hw_us"]
            whole = arrays if needs_data else without_data(op, case)
            ours = microseconds(op, whole, given.backend)
            points += 50 + 50 * (theirs - floor) / (
                max(ours - floor, 0) + theirs - floor
            )
            if theirs < 0.999 * max(10 * floor, 10):  # the rest are a cap, and no time
                ratios.append(ours / theirs)
    tried = passed + len(failures)
    ratio = f"{statistics.geometric_mean(ratios):.2f}" if ratios else "-"
    score = f"{points / len(cases):.1f}" if is_timed else "-"
    print(
        f"{task:28}{passed:7}{tried:5}{were_cut:5}{len(cases):5}{ratio:>14}{score:>7}"
    )
    print(*failures, sep="\n", end="\n" if failures else "", flush=True)
    return passed, tried


def main():
    given = arguments()
    if given.folder is None:
        print("CANN Bench: skipped, since no copy of it was named")
        return
    path = given.folder / "tasks" / "metadata" / TIMES[given.soc]
    vendor = json.loads(path.read_text("utf-8"))
    tasks = given.tasks or sorted(path.stem for path in EXAMPLES.glob("*.py"))
    how = (
        "simulated, times modelled cold" if given.backend == "sim" else "on the device"
    )
    print(f"CANN Bench, {given.soc}, {how}")
    print(f"{'task':28} passed  run  cut   of  time/vendor's  score")
    with tempfile.TemporaryDirectory() as reports:
        judge = evaluator(given.folder, reports)
        counts = [run_task(task, judge, vendor, given) for task in tasks]
    passed, tried = map(sum, zip(*counts, strict=True))
    print(f"{passed} of the {tried} cases that ran passed")
    sys.exit(passed < tried)


if __name__ == "__main__":
    main()
