"""Lists the ways in which a kernel's operands may lie, fastest first."""

import functools
from collections.abc import Iterable

from ..chips import Arch
from ..ir import scalars
from ..ir.kernel import Access, Extent, Form, Kernel
from ..ir.machine import Layout, LayoutName
from ..ir.scalars import FALSE, TRUE, Scalar, compare, integer

SPANNED_BYTES = 32  # an increment of up to so many bytes is loaded with its gaps


def layouts(kernel: Kernel, arch: Arch) -> list[Layout]:
    if kernel.loop.kind == "rows":
        # Whether a row fits depends on the UB budget; the tiling code tests that.
        names: tuple[LayoutName, ...] = ("short rows", "long rows")
        ways = _possible(_broadcast(kernel))
        return [way._replace(name=name) for way in ways for name in names]
    increments = _increments(kernel)
    return _possible(
        _strided(kernel, increments, arch) if increments else _broadcast(kernel)
    )


def _possible(found: list[Layout]) -> list[Layout]:
    found = [layout for layout in found if layout.condition != FALSE]
    return found[: [layout.condition for layout in found].index(TRUE) + 1]


def _all(conditions: Iterable[Scalar]) -> Scalar:
    return functools.reduce(scalars.both, dict.fromkeys(conditions), TRUE)


def _increments(kernel: Kernel) -> dict[Access, Scalar]:
    """The strided operands' increments, stores first.

    The order of the indices is free. So if every operand is strided, the loop runs
    the way that the first of them ascends, and that one needs no reversal.
    """
    tiled = [a for a in reversed(kernel.accesses) if a.form.extent is Extent.TILE]
    steps = {access: access.view.step for access in tiled if access.view.step}
    if not steps or any(access not in steps for access in tiled):
        return steps
    lead = next(iter(steps.values()))
    ascends = compare(">", lead, 0)
    return {
        access: (
            integer("abs", step)
            if step == lead
            else scalars.choose(ascends, step, integer("negative", step))
        )
        for access, step in steps.items()
    }


def ascends(increment: Scalar) -> Scalar:
    return TRUE if increment.op == "abs" else compare(">", increment, 0)


def _strided(
    kernel: Kernel, increments: dict[Access, Scalar], arch: Arch
) -> list[Layout]:
    found = [
        Layout("dense", _all(compare("==", i, 1) for i in increments.values()), {}, {})
    ]
    if arch.compact_copies:
        loaded = [load.access for load in kernel.loads if load.access in increments]
        far_apart = (
            scalars.either(
                compare("==", increments[access], 1),
                compare(
                    ">", increments[access], SPANNED_BYTES // access.view.dtype.size
                ),
            )
            for access in loaded
        )
        stored = (
            ascends(i) for access, i in increments.items() if access not in loaded
        )
        found.append(Layout("compact", _all([*far_apart, *stored]), increments, {}))
    return [*found, Layout("gathered", TRUE, increments, {})]


def _broadcast(kernel: Kernel) -> list[Layout]:
    shapes = {
        load.access: shape
        for load in kernel.loads
        if load.access.form == Form(Extent.TILE)
        and load.access.view.pitch is None
        and (shape := load.access.view.shape) not in (None, kernel.loop.shape)
        and shape is not None
    }
    total = scalars.size(kernel.loop.shape)
    same = _all(compare("==", scalars.size(shape), total) for shape in shapes.values())
    trivial = (
        scalars.either(same, compare("==", total, 0))
        if kernel.loop.kind == "whole"
        else same
    )
    return [Layout("dense", trivial, {}, {}), Layout("broadcast", TRUE, {}, shapes)]
