"""The compiler from end to end. This is the one place that lists the passes."""

import contextlib
import inspect
import itertools
import sys
from collections.abc import Iterator

from ..dsl.decorators import Entry, Operator
from .check.entry import Checked, check_entry
from .chips import Chip
from .diagnostics import Code, CompileError, Report, error
from .emit.files import files
from .emit.kernel import kernel_file
from .emit.names import plain
from .emit.tiling_data import TilingData
from .interface import KernelFacts, Options, Program
from .ir import host
from .ir.kernel import Kernel
from .ir.machine import Budget, Machine
from .ir.unit import Unit, Variant
from .passes.allocate import allocate
from .passes.banks import separate_banks
from .passes.budget import budget, overflow
from .passes.layouts import layouts
from .passes.schedule import schedule
from .passes.stage import stage
from .passes.synchronise import synchronise
from .syntax.source import Sources
from .tuning import by_buffers, is_for, kernel_digest, with_buffers

_MOVES = ("load", "view", "gather_mask", "real", "imag", "complex", "where")
_RECURSION_LIMIT = 50_000  # for the longest chain of values that limits.py allows


def compile_entry(entry: Entry, chip: Chip, options: Options) -> Program:
    """Raises CompileError with every mistake that it finds."""
    with _deep_recursion():
        return _program(lower_entry(entry, chip, options))


def lower_entry(entry: Entry, chip: Chip, options: Options) -> Unit:
    report = Report()
    with _deep_recursion():
        try:
            checked = check_entry(entry, Sources(report, options.cache_dir), report)
            variants = _variants(checked, chip, options, report)
        except CompileError as failure:
            report.add(failure)
    report.raise_if_any()
    return Unit(
        name=entry.name,
        stem=_stem(entry.name),
        is_operator=isinstance(entry, Operator),
        public_name=entry.public_name,
        null_handle=entry.null_handle,
        doc=inspect.cleandoc(
            entry.__doc__ or entry.body.__globals__.get("__doc__") or ""
        ),
        source_file=checked.span.file,
        chip=chip,
        parameters=checked.parameters,
        specialisations=checked.specialisations,
        variants=variants,
    )


def _lower_kernel(
    kernel: Kernel, chip: Chip, buffers: int | None
) -> list[tuple[Machine, Budget]]:
    """One for each layout."""
    lowered = []
    kernel = stage(kernel, 2)
    kernel = with_buffers(kernel, buffers) if buffers else kernel
    for layout in layouts(kernel, chip.arch):
        machine = schedule(kernel, layout, chip)
        machine = allocate(machine, chip.arch)
        machine = separate_banks(machine, chip.arch)
        machine = synchronise(machine, chip.arch)
        lowered.append((machine, budget(machine, chip.arch)))
    return lowered


def _check_fit(
    lowered: list[tuple[Machine, Budget]], chip: Chip, options: Options
) -> None:
    """Every layout must fit the chip; on a shrunk chip, at least one must."""
    for machine, needs in lowered:
        if failure := overflow(machine, needs, chip, chip.arch.host_ub_bytes):
            raise failure
    if options.ub_bytes is not None:
        failures = [overflow(*each, chip, options.ub_bytes) for each in lowered]
        if failures[0] and all(failures):
            raise failures[0]


def _variants(
    checked: Checked, chip: Chip, options: Options, report: Report
) -> tuple[Variant, ...]:
    launches = [
        (signature, launch)
        for signature, specialisation in enumerate(checked.specialisations)
        for launch in host.launches(specialisation.body)
    ]
    keys = _keys([launch for _, launch in launches], report)
    variants: list[Variant] = []
    for signature, launch in launches:
        try:
            lowered = _lower_kernel(launch.kernel, chip, options.buffers)
            _check_fit(lowered, chip, options)
            for layout, each in enumerate(lowered):
                untuned = Variant(len(variants), keys[launch], signature, launch, *each)
                variants += _tuned(untuned, layout, chip, options)
        except CompileError as failure:
            report.add(failure)
    return tuple(variants)


def _tuned(
    untuned: Variant, layout: int, chip: Chip, options: Options
) -> list[Variant]:
    """The variant with its choices, then one more for each tuned count of buffers."""
    own = (
        each for each in options.choices if is_for(each, untuned.key, untuned.machine)
    )
    groups = by_buffers(own, chip)
    variants = [untuned._replace(choices=tuple(groups.pop(0, ())))]
    for buffers, choices in groups.items():
        machine, needs = _lower_kernel(untuned.launch.kernel, chip, buffers)[layout]
        if overflow(machine, needs, chip, chip.arch.host_ub_bytes) is None:
            variants.append(
                untuned._replace(
                    number=untuned.number + len(variants),
                    machine=machine,
                    budget=needs,
                    choices=tuple(choices),
                    buffers=buffers,
                )
            )
    return variants


def _keys(launches: list[host.Launch], report: Report) -> dict[host.Launch, int]:
    """Launches without a key take the free ones from 1, by signature, then line."""
    given: dict[int, host.Launch] = {}
    for launch in launches:
        if (
            launch.key is not None
            and given.setdefault(launch.key, launch).span != launch.span
        ):
            note = f"line {given[launch.key].span.line} has it too"
            message = f"the tiling key {launch.key} is taken"
            report.add(
                error(
                    Code.DUPLICATE_KEY,
                    launch.span,
                    message,
                    "give each launch its own",
                    note,
                )
            )
    free = (key for key in itertools.count(1) if key not in given)
    return {
        launch: next(free) if launch.key is None else launch.key for launch in launches
    }


def _stem(name: str) -> str:
    """Names that start with dslc are the support headers'."""
    stem = plain(name)
    return f"op_{stem}" if stem.lower().startswith("dslc") else stem


def _program(unit: Unit) -> Program:
    data = TilingData(unit)
    kernels = kernel_file(unit, data)

    def staged() -> str:
        from .emit.staged import staged_source

        with _deep_recursion():
            return staged_source(unit)

    return Program(
        name=unit.name,
        stem=unit.stem,
        kind="operator" if unit.is_operator else "routine",
        public_name=unit.public_name,
        doc=unit.doc,
        chip=unit.chip,
        parameters=unit.parameters,
        signatures=tuple(each.signature for each in unit.specialisations),
        kernels=tuple(_facts(v, kernels.class_names[v.number]) for v in unit.variants),
        files=files(unit, data, kernels),
        main_file=f"{unit.stem}_host.asc",
        kernel_file=f"{unit.stem}_kernel.h",
        staged=staged,
        unit=unit,
    )


def _facts(variant: Variant, class_name: str) -> KernelFacts:
    machine = variant.machine
    return KernelFacts(
        name=machine.kernel.name,
        cpp_name=class_name,
        key=variant.key,
        signature=variant.signature,
        layout=machine.layout.name,
        span=variant.launch.span,
        buffers=tuple(allocation.buffer for allocation in machine.allocations),
        align=variant.budget.align,
        moves_only=all(value.op in _MOVES for value in machine.kernel.values),
        synchronises=bool(machine.exchanges),
        digest=kernel_digest(machine),
        choices=variant.choices,
    )


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
