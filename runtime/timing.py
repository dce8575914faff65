"""The simulator's timing model: record launches once, then model them as needed."""

import ctypes
import json
import weakref
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_double, c_int, c_uint32, c_void_p
from typing import Any, Literal, Self

import attrs

from .acl import Acl, load_library
from .errors import ToolchainError

# What L2 holds at the start: what one run of the same launches left there, or nothing.
L2State = Literal["warm", "cold"]


@attrs.frozen
class Traffic:
    """The copies of one direction, over all cores."""

    calls: int
    bursts: int
    bytes: int
    l2_hit_rate: float


@attrs.frozen
class Span:
    """One instruction, or a run of scalar accesses, timed from its launch's start.

    Spans of a copy pipe overlap: a copy starts while the last is still in flight.
    """

    block: int
    pipe: str
    name: str
    begin_us: float
    end_us: float
    bytes: int
    file: str  # the Ascend C
    line: int
    source_file: str  # the Python, for generated code; else empty
    source_line: int


@attrs.frozen
class LaunchTiming:
    """One modelled launch."""

    kernel: str
    blocks: int
    cores: int
    microseconds: float
    launch_us: float  # the part before any block starts
    roofline_us: float
    loads: Traffic
    stores: Traffic
    hbm_bytes: int  # misses and write-backs
    hbm_busy_us: float
    l2_busy_us: float
    busy_us: Mapping[str, float]  # of S, V, MTE2 and MTE3: the mean over the cores
    bank_conflict_us: float  # the part of V's time that they cause
    timeline: tuple[Span, ...]
    timeline_cut: bool  # whether a pipe had more instructions than were asked for


@attrs.frozen
class Timing:
    """Modelled launches that run one after the other."""

    launches: tuple[LaunchTiming, ...]
    l2: L2State

    @property
    def microseconds(self) -> float:
        return sum(launch.microseconds for launch in self.launches)

    @property
    def roofline_us(self) -> float:
        return sum(launch.roofline_us for launch in self.launches)

    @property
    def bytes(self) -> int:
        return sum(each.loads.bytes + each.stores.bytes for each in self.launches)

    @property
    def bursts(self) -> int:
        return sum(each.loads.bursts + each.stores.bursts for each in self.launches)


class _Options(ctypes.Structure):
    _fields_ = (
        ("warm", c_int),
        ("timeline_blocks", c_uint32),
        ("timeline_spans", c_uint32),
        ("constants", POINTER(c_double)),
    )


def _entry_points(acl: Acl) -> ctypes.CDLL:
    if not acl.simulated:
        raise ToolchainError("only the simulator has a timing model")
    library = load_library(acl.path)
    library.dslcSimBeginRecording.restype = c_void_p
    library.dslcSimFreeRecording.argtypes = [c_void_p]
    library.dslcSimModel.argtypes = [c_void_p, POINTER(_Options)]
    library.dslcSimModel.restype = library.dslcSimModelConstants.restype = c_char_p
    return library


def model_constants(acl: Acl, arch: int) -> dict[str, float]:
    """The model's constants for an architecture, by name."""
    return dict(json.loads(_entry_points(acl).dslcSimModelConstants(arch)))


class Recording:
    """The launches that this thread queues inside `with`, once they have run.

    A `dry` launch moves and computes no data and is hardly checked, so it is fast and
    its tensors need no contents. Its timing is the same unless data steers the kernel.
    """

    def __init__(self, acl: Acl, *, dry: bool = False) -> None:
        self._library = _entry_points(acl)
        self._dry = dry
        self._handle: int | None = None

    def __enter__(self) -> Self:
        self._handle = self._library.dslcSimBeginRecording(int(self._dry))
        weakref.finalize(self, self._library.dslcSimFreeRecording, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        self._library.dslcSimEndRecording()

    def model(
        self,
        l2: L2State = "warm",
        *,
        timeline_blocks: int = 0,
        timeline_spans: int = 2000,
        constants: Mapping[str, float] | None = None,
    ) -> Timing:
        """Times the launches; the same recording always gives the same answer.

        The timeline has the first `timeline_spans` instructions of each pipe of the
        first `timeline_blocks` blocks. `constants` is `model_constants`, changed.
        """
        if l2 not in ("warm", "cold"):
            raise ValueError(f"l2 must be 'warm' or 'cold', not {l2!r}")
        if self._handle is None:
            return Timing((), l2)
        options = _Options(l2 == "warm", timeline_blocks, timeline_spans)
        if constants is not None:
            names = json.loads(self._library.dslcSimModelConstants(0))
            options.constants = (c_double * len(names))(*(constants[n] for n in names))
        text = self._library.dslcSimModel(self._handle, options)
        return read_timing(json.loads(text.decode(errors="replace")), l2)


def read_timing(launches: list[dict[str, Any]], l2: L2State) -> Timing:
    """From the JSON of `dslcSimModel`."""
    return Timing(tuple(map(_launch, launches)), l2)


def _launch(fields: dict[str, Any]) -> LaunchTiming:
    fields["loads"] = Traffic(**fields["loads"])
    fields["stores"] = Traffic(**fields["stores"])
    fields["timeline"] = tuple(Span(*each) for each in fields["timeline"])
    return LaunchTiming(**fields)
