"""Makes an operator's cases from its signature and its real tiling."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator

import attrs

from dslc.lowering.dtypes import ALL, BY_NAME
from dslc.lowering.interface import KernelFacts

from ..abi import MAX_RANK, Launch
from ..errors import ArgumentError
from ..operators import Operator
from .cases import Case, Status, has_rows, prepare, reduces, tiles_per_core
from .domains import Domains
from .fills import NULL, Fill, value_range
from .probing import (
    BROADCASTS,
    LARGEST,
    Form,
    Prober,
    Sweep,
    fewest_changes,
)

_BLOCK_BYTES, _REPEAT_BYTES = 32, 256
_SHRUNK_CORES = 3
_SHRUNK_UB_BYTES = (4096, 8192, 16384, 32768, 65536)
_DEEP_SIGNATURES = 4  # these get every boundary; the others a few sizes
_MOST_SCALAR_CASES = 100
_VALUES = 4096  # elements in a case that is about values

Draft = tuple[str, Case]  # what a case is about, and the case


def generate_cases(
    operator: Operator, domains: Domains, *, seed: int = 0, thorough: bool = False
) -> list[Case]:
    """The same arguments give the same cases. At least one launches a kernel."""
    prober, program = Prober(operator, domains), operator.program
    deep = range(len(program.signatures)) if thorough else _varied(operator)
    cases: list[Case] = []
    names: Counter[str] = Counter()
    for number, signature in enumerate(program.signatures):
        if not any(kernel.signature == number for kernel in program.kernels):
            continue
        if (form := prober.find_form(signature)) is None:
            continue
        maker = _Maker(prober, form, deep=number in deep, thorough=thorough)
        prefix = "_".join(dict.fromkeys(dtype.name for dtype in signature))
        for about, case in maker.drafts(with_invalid=not cases):
            name = re.sub(r"\W+", "_", f"{prefix} {about}").strip("_")
            names[name] += 1
            cases.append(
                attrs.evolve(
                    case,
                    name=f"{name}_{names[name]}",
                    description=about,
                    seed=(seed * 100_003 + len(cases) + 1) % 2**32,
                )
            )
    if not cases:
        reason = f" ({prober.refusal})" if prober.refusal else ""
        raise ArgumentError(
            f"found no call of {program.name} that launches a kernel{reason}; "
            "give its attributes a `domain`, or its cases in a CSV file"
        )
    return cases


def _varied(operator: Operator) -> list[int]:
    """A few signatures, of different element sizes as far as there are any."""
    by_sizes: dict[tuple[int, ...], list[int]] = {}
    for number, signature in enumerate(operator.program.signatures):
        by_sizes.setdefault(tuple(dtype.size for dtype in signature), []).append(number)
    rounds = itertools.zip_longest(*by_sizes.values())
    return [n for each in rounds for n in each if n is not None][:_DEEP_SIGNATURES]


class _Maker:
    """The cases of one signature."""

    def __init__(
        self, prober: Prober, form: Form, *, deep: bool, thorough: bool
    ) -> None:
        self._prober = prober
        self._plan = prober.plan
        self._program = prober.program
        self._form = form
        self._deep = deep
        self._thorough = thorough
        launches = self._plan(form.shaped(form.probe)) or ()
        self._has_rows = any(map(has_rows, launches))
        self._reduces = any(map(reduces, launches))
        self._moves = all(launch.kernel.moves_only for launch in launches)
        self._reached: set[KernelFacts] = set()

    def drafts(self, *, with_invalid: bool) -> Iterator[Draft]:
        """Valid cases, each once, and then invalid ones."""
        made: set[str] = set()
        sections = (self._sizes, self._values, self._shapes, self._scalars)
        for about, case in itertools.chain.from_iterable(s() for s in sections):
            if repr(case) not in made and (launches := self._plan(case)) is not None:
                made.add(repr(case))
                self._reached.update(launch.kernel for launch in launches)
                yield about, case
        if with_invalid:
            yield from self._invalid()

    # Sizes

    def _sizes(self) -> Iterator[Draft]:
        form = self._form
        yield "plain", form.shaped(form.probe)
        yield "empty", form.sized(0)
        for sweep in self._sweeps(form):
            yield from self._along(sweep)
        if self._thorough:  # the extents that the precision standard asks for
            for size in (2**k - less for k in range(21) for less in (1, 0)):
                yield "power of two", form.sized(size)

    def _sweeps(self, form: Form) -> list[Sweep]:
        if not self._has_rows:
            return [form.sized]
        return [lambda n: form.sized(n, rows=4), lambda n: form.sized(5, rows=n)]

    def _along(self, sweep: Sweep) -> Iterator[Draft]:
        """The sizes at which one kind of call is most likely to go wrong."""
        shrunk, several = self._several_tiles(sweep)
        yield "one element", sweep(1)
        yield "several tiles", shrunk(several)
        yield "unaligned", self._unaligned(shrunk(several + 1))
        yield from self._largest_tile(sweep)
        if not self._deep:
            return
        yield "unaligned", self._unaligned(sweep(1))
        yield "unaligned", self._unaligned(sweep(67))
        sizes = {BY_NAME[t.dtype].size for t in self._form.case.tensors.values()}
        for about, edge in (("block", _BLOCK_BYTES), ("repeat", _REPEAT_BYTES)):
            for size, nearby in itertools.product(sorted(sizes), (-1, 0, 1)):
                yield about, sweep(edge // size + nearby)
        small = self._kernels(sweep(1))
        cores = self._prober.operator.machine.platform.cores
        edges: list[tuple[str, Sweep, Callable[[Launch], bool]]] = [
            ("second core", shrunk, lambda launch: launch.cores > 1),
            ("last core", shrunk, lambda launch: launch.cores >= _SHRUNK_CORES),
            ("second tile", shrunk, lambda launch: self._tiles(launch) > 1),
            ("third tile", shrunk, lambda launch: self._tiles(launch) > 2),
            ("next kernel", shrunk, lambda launch: launch.kernel not in small),
            ("next kernel", sweep, lambda launch: launch.kernel not in small),
            ("second core", sweep, lambda launch: launch.cores > 1),
        ]
        if self._thorough:
            edges += [
                ("last core", sweep, lambda launch: launch.cores >= cores),
                ("second tile", sweep, lambda launch: self._tiles(launch) > 1),
            ]
        for about, on_chip, holds in edges:
            if first := self._prober.first_size(on_chip, holds):
                yield from ((about, on_chip(first + nearby)) for nearby in (-1, 0))
        if first := self._prober.first_size(sweep, lambda x: x.cores >= cores):
            yield "all cores", sweep(first + 2)

    def _tiles(self, launch: Launch) -> int:
        """The tiles of the first core, or under long rows, the pieces of one row."""
        if launch.kernel.layout != "long rows":
            return tiles_per_core(launch)
        tensors, parameters = self._form.case.tensors, self._program.parameters
        elements = max(
            o.count
            * o.width
            // BY_NAME[tensors[parameters[o.parameter].name].dtype].size
            for o in launch.operands
        )
        return -(-elements // launch.total // launch.tile)

    def _kernels(self, case: Case) -> set[KernelFacts]:
        return {launch.kernel for launch in self._plan(case) or ()}

    def _several_tiles(self, sweep: Sweep) -> tuple[Sweep, int]:
        """The sweep on a small chip, and a size with three tiles a core and a tail."""
        platform = self._prober.operator.machine.platform
        cores = min(_SHRUNK_CORES, platform.cores)
        ub_bytes = platform.ub_bytes
        for size in (size for size in _SHRUNK_UB_BYTES if size < platform.ub_bytes):
            launches = self._plan(attrs.evolve(sweep(4099), cores=cores, ub_bytes=size))
            if launches and all(x.max_tile >= 2 * x.kernel.align for x in launches):
                ub_bytes = size
                break

        def shrunk(size: int) -> Case:
            return attrs.evolve(sweep(size), cores=cores, ub_bytes=ub_bytes)

        size = (
            self._prober.first_size(shrunk, lambda launch: self._tiles(launch) > 2)
            or 64
        )
        return shrunk, (size + size // 5) | 1

    def _largest_tile(self, sweep: Sweep) -> Iterator[Draft]:
        """One core, with the buffers as large as they get in the whole UB."""

        def alone(size: int) -> Case:
            return attrs.evolve(sweep(size), cores=1)

        tiles = [launch.tile for launch in self._plan(alone(LARGEST)) or ()]
        size = self._prober.first_size(alone, lambda x: x.tile >= max(tiles, default=0))
        if size:
            yield "largest tile", alone(size | 1)

    def _unaligned(self, case: Case) -> Case:
        offsets = dict(zip(case.tensors, itertools.cycle((1, 3, 7)), strict=False))
        return case.with_tensors(offset=offsets)

    # Values

    def _values(self) -> Iterator[Draft]:
        form, inputs = self._form, self._prober.inputs
        if not inputs:
            return
        size = _VALUES * min(len(inputs), 2)
        wide = form.sized(33, rows=size // 32) if self._has_rows else form.sized(size)
        yield "normal values", self._filled(wide, "NORMAL")
        yield "wide values", self._filled(wide, "WIDE")
        if not self._reduces:
            yield "special values", self._filled(wide, "SPECIAL")
            yield "limits", self._filled(wide, "LIMITS")
            if self._moves or len(inputs) == 1:
                yield "any bits", self._filled(wide, "BITS")
            return
        # One NaN hides all else in a reduction, so special values come few at a time.
        short = [form.sized(n, rows=512) for n in (1, 3)] if self._has_rows else []
        for case in short or [form.sized(n) for n in (1, 2, 3, 5)]:
            yield "special values", self._filled(case, "SPECIAL")
        shrunk, several = self._several_tiles(self._sweeps(form)[0])
        for case in (form.sized(37, rows=3), shrunk(several)):
            yield from self._few_special_values(case)

    def _filled(self, case: Case, method: str) -> Case:
        prober = self._prober
        fills = {n: Fill(method, prober.domain(n).numbers) for n in prober.inputs}
        return case.with_tensors(fill=fills)

    def _few_special_values(self, case: Case) -> Iterator[Draft]:
        for name in self._prober.inputs:
            domain, tensor = self._prober.domain(name), case.tensors[name]
            dtype = BY_NAME[tensor.dtype]
            least, most = value_range(dtype)
            ends = (max(least, domain.low), min(most, domain.high))
            is_float = dtype.category in ("float", "complex")
            specials = [math.nan, math.inf, -math.inf] * is_float
            fills = [
                *(
                    ("one special value", Fill("ONE", (value, *tensor.fill.numbers)))
                    for value in (*specials, *ends)
                    if value in domain
                ),
                *(
                    ("constant", Fill("VALUE", (value,), "NORM"))
                    for value in (0, -math.inf if is_float else ends[0])
                    if value in domain
                ),
            ]
            for about, low, high in (("negative", -5, -1), ("positive", 1, 5)):
                if least <= low and high <= most and low in domain and high in domain:
                    fills.append((f"{about} values", Fill("UNIFORM", (low, high))))
            for about, fill in fills:
                yield about, case.with_tensors(fill={name: fill})

    # Shapes and scalars

    def _shapes(self) -> Iterator[Draft]:
        form = self._form
        if not form.rules:
            return
        last = form.granule * 5 or math.prod(form.probe[-1:])
        lowest = int(self._has_rows)  # a row needs an axis
        for rank in range(lowest, MAX_RANK + 1) if self._deep else (lowest, 3):
            yield f"rank {rank}", form.shaped((2, 1, 3, 2, 1, 2, 3, last)[8 - rank :])
        yield "empty", form.shaped((0, last))
        yield "empty", form.shaped((3, 0))
        for other in self._broadcast_forms():
            sweeps: list[Sweep] = [
                lambda n, other=other: other.sized(7, rows=n + 1),  # type: ignore[misc]
                lambda n, other=other: other.sized(n + 1, rows=3),  # type: ignore[misc]
            ]
            if not (kernels := self._kernels(sweeps[0](2))):
                continue
            is_new = not kernels <= self._reached
            for sweep in sweeps:
                if is_new:
                    yield from ((f"broadcast {a}", c) for a, c in self._along(sweep))
                elif self._deep:
                    shrunk, several = self._several_tiles(sweep)
                    yield "broadcast several tiles", shrunk(several)
            yield "broadcast", other.shaped((2, 3, 2, 3, last))
            if self._deep:
                yield "broadcast rank 8", other.shaped((2, 3, 2, 2, 3, 2, 2, last))
                yield "broadcast empty", other.shaped((0, last))

    def _broadcast_forms(self) -> Iterator[Form]:
        """Each input in turn repeated in each way, and two across each other."""
        rules = self._form.rules
        full = [name for name in self._prober.inputs if rules[name] == "same"]
        changes = [
            {n: rule} for rule in BROADCASTS for n in full[::-1] if len(full) > 1
        ]
        changes += [{a: "column", b: "row"} for a, b in itertools.pairwise(full)]
        for change in changes:
            yield attrs.evolve(self._form, rules={**rules, **change})

    def _other_scalars(self) -> Iterator[Form]:
        form = self._form
        options = {
            name: list(dict.fromkeys([form.case.scalars[name], *values]))
            for name, values in self._prober.choices.items()
            if name != form.count
        }
        singles = sum(len(values) - 1 for values in options.values())
        most = max(singles, _MOST_SCALAR_CASES * self._deep)
        for chosen in itertools.islice(
            fewest_changes([*options.values()]), 1, 1 + most
        ):
            changes = dict(zip(options, chosen, strict=True))
            yield attrs.evolve(form, case=form.case.with_scalars(changes))

    def _scalars(self) -> Iterator[Draft]:
        for form in self._other_scalars():
            small = form.sized(37, rows=3)
            kernels = self._kernels(small)
            if not kernels <= self._reached:
                for sweep in self._sweeps(form):
                    yield from ((f"scalars {a}", c) for a, c in self._along(sweep))
                for method in ("WIDE", "SPECIAL")[: 2 - self._reduces]:
                    yield "scalars values", self._filled(form.sized(_VALUES), method)
            elif kernels and form.count:  # increments change how a tile is moved
                shrunk, several = self._several_tiles(form.sized)
                yield "scalars", shrunk(several)
            else:
                yield "scalars", small
        if self._form.count:
            yield "negative count", self._form.sized(-1)
            nulls = dict.fromkeys(self._form.case.tensors, NULL)
            yield "empty and null", self._form.sized(0).with_tensors(fill=nulls)

    # Invalid arguments

    def _invalid(self) -> Iterator[Draft]:
        """Calls that must be refused, and some that the operator says it refuses."""
        form = self._form
        valid = form.shaped(form.probe) if form.rules else form.sized(5)
        certain: list[Draft] = []
        doubtful = [("invalid size", form.sized(0, rows=3))]
        for name, values in self._prober.choices.items():
            changed = (valid.with_scalars({name: value}) for value in values)
            refused = [case for case in changed if self._plan(case) is None]
            doubtful += [(f"invalid {name}", case) for case in refused[:2]]
        if self._program.kind == "routine":
            status = Status[self._program.unit.null_handle]
            yield "null handle", attrs.evolve(valid, expect=status)
            for p in self._program.parameters:
                if p.is_tensor:
                    null = valid.with_tensors(fill={p.name: NULL})
                    doubtful.append(("null pointer", null))
                elif p.host_pointer:
                    certain.append(("null pointer", valid.with_scalars({p.name: None})))
        else:
            certain += self._invalid_tensors(valid)
            for name, shape in itertools.product(form.rules, ((7, 11), ())):
                doubtful.append(
                    ("invalid shape", valid.with_tensors(shape={name: shape}))
                )
        doubtful = [draft for draft in doubtful if self._plan(draft[1]) is None]
        for about, case in certain + doubtful:
            yield about, attrs.evolve(case, expect=Status.INVALID_VALUE)

    def _invalid_tensors(self, valid: Case) -> Iterator[Draft]:
        call = prepare(self._prober.operator, valid)
        for position, parameter in enumerate(self._program.tensors):
            name = parameter.name
            taken = {signature[position] for signature in self._program.signatures}
            for dtype in [d for d in ALL if d not in taken][:1]:
                yield "invalid dtype", valid.with_tensors(dtype={name: dtype.name})
            array = call.arrays[name]
            assert array is not None and array.shape is not None
            shape = (*array.shape, 2) if parameter.role == "out" else (1,) * 9
            yield "invalid shape", valid.with_tensors(shape={name: shape})
