"""`dslc.load`, and the callable operator that it returns."""

import contextlib
import copy
import functools
import logging
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs

from dslc.dsl.decorators import Entry
from dslc.lowering.chips import Chip
from dslc.lowering.diagnostics import CompileError
from dslc.lowering.program import Program

from ..calling.abi import EntryPoint, Launch, Platform
from ..calling.backends import Backend, choose_backend, describe
from ..calling.binding import Binding, bind_named, by_name
from ..calling.calls import Call, Machine
from ..calling.tensors import Crossing
from ..errors import ArgumentError
from ..folders.layout import is_folder
from .compiling import choose_chip, compile_entry
from .modules import Source, find_entry
from .outer_names import OuterNames
from .references import Reference
from .watched import Values, Watcher

if TYPE_CHECKING:
    from ..profiling import Profile


class Operator:
    """A compiled and built operator or routine.

    Call it with NumPy arrays, device arrays or PyTorch tensors.
    """

    def __init__(
        self,
        program: Program,
        reference: Reference | None,
        backend: Backend,
        platform: Platform,
        entry: Entry | None = None,
    ) -> None:
        self.name = program.name
        self.soc = program.chip.name
        self.backend = backend.name
        self.library = backend.build(program)
        self.reference = reference
        self.entry = entry
        self.program = program
        self.watcher = Watcher(entry)
        self.__doc__ = program.doc
        self._for_attached_chip: Callable[[], Operator] | None = None
        backend.acl  # noqa: B018 (the library needs ACL loaded first)
        self.machine = Machine(
            program, EntryPoint(program, self.library), backend, platform
        )

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs, and waits for the result.

        An operator takes its inputs, then attributes and `out=` as keywords, and
        returns its output, or a tuple of several; a tensor list is a list. A routine
        takes every C argument but the handle, updates its arrays in place, and returns
        None.
        """
        results = tuple(self.results(arguments, keywords).values())
        if self.program.kind == "routine" or not results:
            return None
        return results[0] if len(results) == 1 else results

    def plan(self, /, *arguments: Any, **keywords: Any) -> tuple[Launch, ...]:
        """The launches that the same call would make. Nothing runs."""
        return self.prepare(*arguments, **keywords).plan.launches

    def profile(self, /, *arguments: Any, **keywords: Any) -> "Profile":
        """How long the same call takes, and why: modelled, or measured on an NPU.

        No array changes, and no result is returned.
        """
        from ..profiling import profile_call

        return profile_call(self.prepare(*arguments, **keywords))

    def values(self, /, *arguments: Any, **keywords: Any) -> Values:
        """Every value that the body names in the same call, whole, by its name.

        They come from a build that also stores them. No array changes.
        """
        with self.refusing():
            call, crossing = self._crossed(arguments, keywords)
            values = self.watcher.values(call)
        for name, value in values.items():
            is_list = isinstance(value, list)
            values[name] = (
                [*map(crossing.returned, value)]
                if is_list
                else crossing.returned(value)
            )
        return values

    def prepare(self, /, *arguments: Any, **keywords: Any) -> Call:
        """For dslc's own tools: the call, checked and planned but not yet run."""
        with self.refusing():
            return self._crossed(arguments, keywords)[0]

    def call(self, binding: Binding) -> Call:
        """For dslc's own tools: `prepare`, for arguments that are bound already."""
        return Call(self.machine, binding)

    def results(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> dict[str, Any]:
        """For dslc's own tools: runs, and gives each written parameter by name."""
        with self.refusing():
            call, crossing = self._crossed(arguments, keywords)
            printed = self.watcher.printed(call)
            written = crossing.run(call)
        if printed:
            print(printed, end="")
        return {each.name: call.value_of(each, written) for each in call.results}

    def _crossed(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Call, Crossing]:
        crossing = Crossing(by_name(self.program, arguments, keywords))
        binding = bind_named(self.program, crossing.arguments)
        return self.call(binding), crossing

    @contextlib.contextmanager
    def refusing(self) -> Iterator[None]:
        """For dslc's own tools: puts the operator's name before a refusal."""
        try:
            yield
        except ArgumentError as error:
            raise ArgumentError(f"{self.name}: {error}") from None

    def on_platform(self, **changes: Any) -> Self:
        """For dslc's own tools: the same build, with fields of `Platform` changed."""
        changed = copy.copy(self)
        platform = attrs.evolve(self.machine.platform, **changes)
        changed.machine = attrs.evolve(self.machine, platform=platform)
        return changed

    def on_backend(self, name: str) -> "Operator":
        """For dslc's own tools: the same operator, on `sim` or on `npu`."""
        if name == self.backend:
            return self
        if self._for_attached_chip:  # its chip was chosen without asking the device
            return self._for_attached_chip()
        chosen = choose_backend(name, self.program.chip)
        platform = self.machine.platform
        return Operator(self.program, self.reference, chosen, platform, self.entry)

    def __repr__(self) -> str:
        where = describe(self.backend, self.soc)
        return f"<dslc {self.program.kind} {self.name}, on {where}>"


def load(
    source: Source,
    *,
    soc: str | None = None,
    backend: str = "auto",
    cores: int | None = None,
    ub_bytes: int | None = None,
    device: int | None = None,
) -> Operator:
    """Compiles and builds a decorated function, `FILE.py`, `FILE.py:function`, an
    operator of the library, or the folder of a hand-written one.

    `soc` is a chip or a family; by default the attached device, else the chip that the
    operator names, else Ascend910B. `backend` is `sim`, `npu`, or `auto` for an NPU if
    there is one. `cores` and `ub_bytes` shrink the chip, so that small inputs reach
    second cores and second tiles. `device` is the NPU for calls with no device array;
    by default the one that the calling thread is on.
    """
    loaded = load_any(source, soc, backend, cores, ub_bytes, device)
    if backend == "auto":
        _announce(loaded.backend, loaded.soc)
    return loaded


_OPERATORS: dict[Entry, tuple[OuterNames, Operator]] = {}


def operator_of(entry: Entry) -> Operator:
    """What a call of the function itself runs.

    It is compiled again when a constant or a function that it uses has changed.
    """
    names = OuterNames(entry)
    if entry not in _OPERATORS or _OPERATORS[entry][0] != names:
        try:
            operator = load_quietly(entry, None, "auto")
        except CompileError as error:
            raise error.with_traceback(None) from None  # the message says it all
        _announce(operator.backend, operator.soc)
        _OPERATORS[entry] = names, operator
    return _OPERATORS[entry][1]


def load_any(
    source: Source,
    soc: str | None,
    backend: str,
    cores: int | None = None,
    ub_bytes: int | None = None,
    device: int | None = None,
) -> Operator:
    """`load`, for a caller that says itself which back end was chosen."""
    if isinstance(source, Entry) or not is_folder(source):
        return load_quietly(source, soc, backend, cores, ub_bytes, device)
    from .folders import load_folder

    return load_folder(source, _checked_soc(soc), backend, cores, ub_bytes)


def load_quietly(
    source: Source,
    soc: str | None,
    backend: str,
    cores: int | None = None,
    ub_bytes: int | None = None,
    device: int | None = None,
) -> Operator:
    """`load_any`, for a tool that needs the operator's Python."""
    soc = _checked_soc(soc)
    return _load_entry(find_entry(source), soc, cores, ub_bytes, backend, device)


def _checked_soc(soc: str | None) -> str | None:
    if not (soc is None or isinstance(soc, str)):
        raise ArgumentError(f"soc must be a name such as 'Ascend910B', not {soc!r}")
    return soc


def _load_entry(
    entry: Entry,
    soc: str | None,
    cores: int | None,
    ub_bytes: int | None,
    backend: str,
    device: int | None = None,
) -> Operator:
    chip = choose_chip(soc, entry, ask_device=backend != "sim")
    platform = shrunk_platform(chip, cores, ub_bytes)
    program = compile_entry(entry, chip, ub_bytes and platform.ub_bytes)
    chosen = choose_backend(backend, chip, device)
    operator = Operator(program, entry.reference, chosen, platform, entry)
    if soc is None and backend == "sim":
        operator._for_attached_chip = functools.partial(
            _load_entry, entry, None, cores, ub_bytes, "npu"
        )
    return operator


def shrunk_platform(chip: Chip, cores: int | None, ub_bytes: int | None) -> Platform:
    """The chip's own figures, but for those that are given."""

    def within(name: str, value: int | None, most: int) -> int:
        if value is None:
            return most
        if not isinstance(value, numbers.Integral) or not 1 <= value <= most:
            raise ArgumentError(
                f"{name} must be an int from 1 to {most} on {chip.name}, not {value!r}"
            )
        return int(value)

    return Platform(
        cores=within("cores", cores, chip.cores),
        ub_bytes=within("ub_bytes", ub_bytes, chip.arch.host_ub_bytes),
        l2_bytes=chip.l2_mib << 20,
        exact_cores=cores is not None,
    )


@functools.cache
def _announce(backend: str, soc: str) -> None:
    """Says once what `auto` chose, so that no one mistakes a simulation for a run."""
    logging.getLogger("dslc").warning(
        "dslc: running on %s (backend=%r in dslc.load drops this note)",
        describe(backend, soc),
        backend,
    )
