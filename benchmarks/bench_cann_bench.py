"""The operators of examples/cann_bench, judged by a copy of CANN Bench.

The benchmark's own evaluator makes the inputs, runs its goldens and compares, so this
needs PyTorch and PyYAML. Times are modelled cold, or with --backend npu measured.
"""

import argparse
import importlib
import json
import statistics
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from cann_cuts import cuts, largest, shapes_in

import dslc
from dslc.calling.binding import Placeholder

EXAMPLES = Path(__file__).parents[1] / "examples" / "cann_bench"
TIMES = {"Ascend910B2": "910b2.json", "Ascend950PR": "950pr.json"}
# A case that its leading axes cannot bring within so many times --most is left out.
CUT_REACH = 8


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a copy of CANN Bench")
    parser.add_argument(
        "tasks", nargs="*", help="by default, all that have an operator"
    )
    parser.add_argument("--soc", choices=TIMES, default="Ascend910B2")
    parser.add_argument("--backend", choices=("sim", "npu"), default="sim")
    parser.add_argument("--most", type=int, help="cut leading axes to so many elements")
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


def judged(op, judge, case, most):
    """The case as it ran, its result and its arguments; no case if no cut would do."""
    for tried in cuts(case, most) if most and largest(case) > most else [case]:
        if most and largest(tried) > CUT_REACH * most:
            break
        arrays = {}
        result = judge.evaluate_case(tried, ai_op_func=on_tensors(op, arrays))
        # The golden runs first, so the operator has no arguments if it refused the cut.
        if arrays or tried.input_shapes == case.input_shapes:
            return tried, result, arrays
    return None, None, None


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
        tried, result, arrays = judged(op, judge, case, given.most)
        if tried is None:
            continue
        were_cut += tried.input_shapes != case.input_shapes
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
