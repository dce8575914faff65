"""The instruction table: what each chip has, and how a call is written.

A call's arguments are its result, its operands, its scratch, and then `tail`, where
{count}, {rows}, {columns}, {pitch}, {detail} and {type} are filled in. {type} is the
type of the first tensor operand that is no mask.
"""

from typing import NamedTuple

from .. import dtypes
from ..chips import A2, Arch
from ..dtypes import DType


class Opcode(NamedTuple):
    call: str
    on_a2: str  # the element types that it takes
    on_950: str = ""  # those that the 950 adds
    tail: tuple[str, ...] = ("{count}",)
    in_place: bool = True  # the result may be an operand of its own size
    header: str = "dslc_kernel.h"
    whole_repeats: bool = False  # it touches whole repeats, past the count
    keeps_subnormals: str = ""  # what to call instead where the chip flushes them
    # It takes its operands into its scratch, or out to GM, and makes its result after
    # a barrier of its own; if types are listed, only for those.
    relays: str = ""

    def relay(self, dtype: DType) -> str:
        through, *types = self.relays.split() or [""]
        return through if not types or dtype.name in types else ""

    def takes(self, dtype: DType, arch: Arch) -> bool:
        added = "" if arch is A2 else self.on_950
        return self.on_a2 == _ANY or dtype.name in f"{self.on_a2} {added}".split()


_ANY = "any"
_FLOATS = "float16 float32"
_NUMBERS = "int16 int32 float16 float32"
_WORDS = "int16 uint16 float16 bfloat16 int32 uint32 float32"
_ROWS = ("{rows}", "{columns}", "{pitch}")
_COMPARE = ("AscendC::CMPMODE::{detail}", "dslc::WholeRepeats<{type}>({count})")
_MASK = ("dslc::MaskWords({count})",)

OPCODES = {
    **{
        name: Opcode(f"AscendC::{name}", _NUMBERS, "int64 bfloat16")
        for name in ("Add", "Sub", "Mul", "Max", "Min", "Adds", "Muls", "Maxs", "Mins")
    },
    **{
        name: Opcode(f"AscendC::{name}", _FLOATS, keeps_subnormals=f"dslc::{name}")
        for name in ("Div", "Exp", "Ln", "Sqrt")
    },
    **{name: Opcode(f"AscendC::{name}", "uint16") for name in ("And", "Or", "Not")},
    **{
        f"Mask{name}": Opcode(f"AscendC::{name}", "uint16", tail=_MASK)
        for name in ("And", "Or", "Not", "Duplicate")
    },
    "Abs": Opcode("AscendC::Abs", _FLOATS),
    "ShiftLeft": Opcode("AscendC::ShiftLeft", "uint32", "uint64"),
    "ShiftRight": Opcode("AscendC::ShiftRight", "int32 uint32", "int64"),
    "Duplicate": Opcode("AscendC::Duplicate", _WORDS, "int64"),
    "Cast": Opcode(
        "AscendC::Cast", _ANY, tail=("AscendC::RoundMode::{detail}", "{count}")
    ),
    **{
        name: Opcode(
            f"AscendC::{name}",
            _FLOATS + " int32",
            "int64",
            _COMPARE,
            in_place=False,
            whole_repeats=True,
        )
        for name in ("Compare", "CompareScalar")
    },
    "Select": Opcode(
        "AscendC::Select", _FLOATS, tail=("AscendC::SELMODE::{detail}", "{count}")
    ),
    "GatherMask": Opcode(
        "dslc::GatherPattern", _WORDS, tail=("{detail}", "{count}"), in_place=False
    ),
    "Move": Opcode("dslc::Move", _ANY, in_place=False),
    "Interleave": Opcode(
        ".Interleave", _WORDS, in_place=False, header="dslc_gather.h", relays="vector"
    ),
    "Pack": Opcode(".Pack", _ANY, in_place=False),
    "Unpack": Opcode(".Unpack", _ANY, in_place=False),
    **{
        name: Opcode(
            f"dslc::{name}",
            "int32 uint32 float32",
            tail=_ROWS,
            in_place=False,
            header="dslc_rows.h",
            relays="vector" * (name == "SpreadRows"),
        )
        for name in ("SpreadRows", "RepeatRow")
    },
    "ReduceRows": Opcode(
        "dslc::ReduceRows<dslc::{detail}>",
        "int32 float32",
        tail=_ROWS,
        in_place=False,
        header="dslc_reduce.h",
        relays="vector int32",
    ),
    "ReduceCores": Opcode(
        "dslc::ReduceCores<dslc::{detail}>",
        "int32 float32",
        tail=("{exchange}", "{cores}"),
        in_place=False,
        header="dslc_reduce.h",
        relays="memory",
    ),
}

_F16, _BF16, _F32 = dtypes.FLOAT16, dtypes.BFLOAT16, dtypes.FLOAT32
_I8, _U8, _I16, _I32, _I64 = (
    dtypes.INT8,
    dtypes.UINT8,
    dtypes.INT16,
    dtypes.INT32,
    dtypes.INT64,
)

# The casts that both architectures have, each with the mode that the language's
# conversion needs.
CASTS = {
    **dict.fromkeys(
        [(_F32, _F16), (_F32, _BF16), (_I32, _F32), (_I64, _F32)], "CAST_RINT"
    ),
    **dict.fromkeys([(_I16, _F16), (_F16, _I8), (_F16, _U8)], "CAST_RINT"),
    **dict.fromkeys([(_F32, _I32), (_F32, _I64), (_F16, _I32)], "CAST_TRUNC"),
    **dict.fromkeys([(_F16, _F32), (_BF16, _F32), (_I16, _F32)], "CAST_NONE"),
    **dict.fromkeys([(_I8, _F16), (_U8, _F16)], "CAST_NONE"),
    **dict.fromkeys([(_I32, _I16), (_I32, _I64), (_I64, _I32)], "CAST_NONE"),
}
