"""A draft of the design document that reviewers ask for, from the compiler's facts."""

import inspect
import itertools
import linecache
import textwrap

from ..diagnostics import Span
from ..emit.scalars import ScalarWriter
from ..interface import Buffer, KernelFacts
from ..ir import host, scalars
from ..ir.tile import Phase
from ..ir.unit import Unit
from ..parameters import Tensor
from .definition import page_name
from .job import Job, Sample, Target
from .pages import shared_values
from .text import fill, say, table

_MOST_DRAWN = 6  # launches in a flow chart of all signatures
_UNDRAWN = (host.Assign, host.SetShape, host.SetLength, host.Element, host.Temporary)


def design_document(job: Job) -> str:
    unit = job.unit
    moves_only = all(kernel.moves_only for kernel in job.target.program.kernels)
    written = {
        dtype.part.name
        for each in unit.specialisations
        for parameter, dtype in zip(unit.tensors, each.signature, strict=True)
        if parameter.role != "in"
    }
    tolerances = [
        (name, f"{tolerance.rtol:.3g}", f"{tolerance.atol:.3g}")
        for name, tolerance in job.tolerances.items()
        if name in written
    ]
    sections = (
        _architecture(job, target, number)
        for number, target in enumerate(job.targets, 3)
    )
    return fill(
        job,
        "design.md",
        exact=moves_only or not tolerances,
        **shared_values(job),
        definition="\n\n\n".join(_definitions(unit)),
        architectures="\n".join(sections),
        criteria=len(job.targets) + 3,
        compatibility=len(job.targets) + 4,
        tolerances=table(job, "tolerances", tolerances),
    )


def _definitions(unit: Unit) -> list[str]:
    """The Python functions that hold the launches and the kernels."""
    spans = [v.launch.span for v in unit.variants]
    spans += [v.launch.kernel.span for v in unit.variants]
    return list(dict.fromkeys(filter(None, map(_function_at, dict.fromkeys(spans)))))


def _function_at(span: Span) -> str:
    lines = linecache.getlines(span.file)
    for start in reversed(range(min(span.line, len(lines)))):
        if lines[start].lstrip().startswith("def "):
            return textwrap.dedent("".join(inspect.getblock(lines[start:]))).rstrip()
    return ""


def _architecture(job: Job, target: Target, number: int) -> str:
    unit = target.unit
    samples = (*target.small, *target.large)
    largest = {
        (each.kernel, each.main_sweep): each.max_tile
        for s in samples
        for each in s.launches
    }
    ordered = sorted(unit.variants, key=lambda variant: variant.key)
    facts = [(variant, target.program.kernels[variant.number]) for variant in ordered]
    keys = [
        (
            kernel.key,
            _dtypes(unit, kernel),
            f"`{kernel.cpp_name}`",
            say(job, kernel.layout),
        )
        for _, kernel in facts
    ]
    budgets = [
        (
            kernel.key,
            f"`{sweep.cpp_name}`",
            ", ".join(_buffer(job, buffer) for buffer in sweep.buffers),
            f"{float(sum(b.copies * b.per_index for b in sweep.buffers)):g}",
            needs.fixed_bytes,
            needs.align,
            largest.get((kernel, at), "-"),
        )
        for variant, kernel in facts
        for at, (sweep, needs) in enumerate(
            zip(kernel.sweeps, variant.budgets, strict=True)
        )
    ]
    shown = _shown_signatures(target)
    splits = [
        row
        for sample in target.large
        if sample.launches[0].kernel.signature in shown
        for row in _split_rows(unit, sample)
    ]
    tuned = [
        (
            f"`{choice.call}`",
            choice.chip.name,
            kernel.key,
            *(each or "-" for each in (choice.cores, choice.tile, choice.buffers)),
        )
        for _, kernel in facts
        for choice in kernel.choices
    ]
    return fill(
        job,
        "design_architecture.md",
        short_rows=any(kernel.layout == "short rows" for _, kernel in facts),
        abridged=len(shown) < len(unit.specialisations),
        number=number,
        arch=unit.chip.arch.title,
        soc=unit.chip.name,
        cores=unit.chip.cores,
        ub_bytes=unit.chip.arch.host_ub_bytes,
        keys=table(job, "keys", keys),
        budgets=table(job, "budgets", budgets),
        splits=table(job, "splits", splits),
        tuned=table(job, "tuned", tuned) if tuned else "",
        host_chart=_host_chart(job, unit, shown),
        kernel_chart=_kernel_chart(job, target, shown),
    )


def _dtypes(unit: Unit, kernel: KernelFacts) -> str:
    return ", ".join(map(page_name, unit.specialisations[kernel.signature].signature))


def _buffer(job: Job, buffer: Buffer) -> str:
    scaled = ((buffer.per_index, "n"), (buffer.per_kept, "k"), (buffer.fixed, ""))
    size = " + ".join(f"{float(count):g}{unit}" for count, unit in scaled if count)
    copies = f"{buffer.copies} x " if buffer.copies > 1 else ""
    size = f"({size})" if copies and "+" in size else size
    return f"`{buffer.name}` ({say(job, f'{buffer.kind}_buffer')}) {copies}{size}"


def _shown_signatures(target: Target) -> list[int]:
    """All of them if they are few, else the example's."""
    signatures = [each.signature for each in target.unit.specialisations]
    if len({variant.launch for variant in target.unit.variants}) <= _MOST_DRAWN:
        return list(range(len(signatures)))
    return [signatures.index(tuple(target.example.dtypes.values()))]


def _split_rows(unit: Unit, sample: Sample) -> list[tuple[object, ...]]:
    words = [
        f"{name}={array.dtype}{list(array.shape)}"
        for p in unit.tensors
        if unit.is_operator and p.role != "out" and not p.on_host
        for name, array in sample.of(p).items()
    ]
    words += [
        f"{p.name}={sample.scalars[p.name]!r}"
        for p in unit.parameters
        if p.name in sample.scalars
        and (isinstance(p, Tensor) or sample.scalars[p.name] != p.default)
    ]
    return [
        (
            f"`{' '.join(words)}`",
            launch.kernel.key,
            len(launch.shares),
            min(launch.shares),
            max(launch.shares),
            launch.tile,
        )
        for launch in sample.launches
    ]


class _Chart:
    """A Mermaid flow chart. An `end` is a node, and the label of its edge onward."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._numbers = itertools.count()

    def node(self, label: str, ends: list[tuple[str, str]], outline: str = "[]") -> str:
        name = f"n{next(self._numbers)}"
        for sign, entity in (
            ('"', "#quot;"),
            ("<", "#lt;"),
            (">", "#gt;"),
            ("\n", "<br>"),
        ):
            label = label.replace(sign, entity)
        half = len(outline) // 2
        self.lines.append(f'{name}{outline[:half]}"{label}"{outline[half:]}')
        self.join(ends, name)
        return name

    def join(self, ends: list[tuple[str, str]], name: str) -> None:
        self.lines += [
            f'{start} -- "{label}" --> {name}' if label else f"{start} --> {name}"
            for start, label in ends
        ]


def _plainly(test: str) -> str:
    return test.replace("args.", "").replace("dslc::", "")


def _host_chart(job: Job, unit: Unit, shown: list[int]) -> str:
    chart = _Chart()

    def draw(
        block: host.Block, ends: list[tuple[str, str]], scalar: ScalarWriter
    ) -> list[tuple[str, str]]:
        for is_check, run in itertools.groupby(
            (s for s in block if not isinstance(s, _UNDRAWN)),
            lambda statement: isinstance(statement, host.Require),
        ):
            if is_check:
                ends = [(chart.node(say(job, "check_step"), ends), "")]
            for statement in run:
                if isinstance(statement, host.If):
                    fork = chart.node(_plainly(scalar(statement.condition)), ends, "{}")
                    ends = draw(statement.then, [(fork, say(job, "yes"))], scalar)
                    ends += draw(statement.otherwise, [(fork, say(job, "no"))], scalar)
                elif isinstance(statement, host.For | host.While):
                    ends = draw_loop(statement, ends, scalar)
                elif isinstance(statement, host.Launch):
                    key = unit.variants_of(statement)[0].key
                    label = say(job, "launch_step", key, statement.kernel.name)
                    ends = [(chart.node(label, ends), "")]
                elif isinstance(statement, host.Return):
                    finished.extend(ends)
                    ends = []
                elif isinstance(statement, host.DeviceLoop):
                    ends = draw_mark(statement, ends)
        return ends

    def draw_loop(
        loop: host.For | host.While, ends: list[tuple[str, str]], scalar: ScalarWriter
    ) -> list[tuple[str, str]]:
        if isinstance(loop, host.For):
            test, body = scalars.compare("<", loop.index, loop.count), loop.body
        else:
            test, body = loop.condition, loop.head + loop.body
        head = chart.node(say(job, "loop_step", _plainly(scalar(test))), ends, "{}")
        chart.join(draw(body, [(head, say(job, "next_turn"))], scalar), head)
        return [(head, say(job, "loop_end"))]

    def draw_mark(
        mark: host.DeviceLoop, ends: list[tuple[str, str]]
    ) -> list[tuple[str, str]]:
        if mark.part == "Begin":
            tops.append(chart.node(say(job, "device_loop_step", mark.span.line), ends))
            return [(tops[-1], "")]
        if mark.part == "Test":
            tops.append(chart.node(say(job, "device_test_step"), ends, "{}"))
            return [(tops[-1], say(job, "next_turn"))]
        test = tops.pop()
        chart.join(ends, tops.pop())
        return [(test, say(job, "loop_end"))]

    finished: list[tuple[str, str]] = []
    tops: list[str] = []  # the beginning and the test of each open loop of the device
    start = chart.node(unit.public_name, [], "([])")
    if unit.is_operator:
        start = chart.node(say(job, "dtype_step"), [(start, "")], "{}")
    for each in (unit.specialisations[number] for number in shown):
        label = ", ".join(map(page_name, each.signature)) if unit.is_operator else ""
        ends = draw(each.body, [(start, label)], ScalarWriter(unit.parameters))
        finished.extend(ends)
    chart.node(say(job, "return_step"), finished, "([])")
    return "\n".join(chart.lines)


def _kernel_chart(job: Job, target: Target, shown: list[int]) -> str:
    """Kernels that take the same steps share a drawing."""
    alike: dict[tuple[tuple[tuple[str, ...], bool], ...], list[str]] = {}
    for variant in target.unit.variants:
        if variant.signature in shown:
            phases = (phase for nest in variant.nests for phase in nest.phases)
            steps = tuple((_stages(phase), not phase.name) for phase in phases)
            name = target.program.kernels[variant.number].cpp_name
            alike.setdefault(steps, []).append(name)
    chart = _Chart()
    for steps, names in alike.items():
        title = "\n".join([*dict.fromkeys(names), "Init"])
        ends = [(chart.node(title, [], "([])"), "")]
        for stages, looped in steps:
            drawn = []
            for label in stages:
                drawn.append(chart.node(label, ends))
                ends = [(drawn[-1], "")]
            if looped and drawn:
                chart.join([(drawn[-1], say(job, "next_tile"))], drawn[0])
    return "\n".join(chart.lines)


def _stages(phase: Phase) -> tuple[str, ...]:
    stages = {
        "CopyIn": [each.access.view.name for each in phase.loads],
        "Compute": [each.opcode.name for each in phase.instructions],
        "CopyOut": [each.access.view.name for each in phase.stores],
    }
    return tuple(
        "\n".join([stage, *textwrap.wrap(", ".join(dict.fromkeys(words)), 40)])
        for stage, words in stages.items()
        if words
    )
