"""Everything that one operator or routine compiles to, ready to be written out."""

from typing import NamedTuple

from ..chips import Chip
from ..interface import Choice, Parameter
from .host import Launch, Specialisation
from .sweeps import Schedule
from .tile import Budget, Nest


class Variant(NamedTuple):
    """One launch of the source, for one signature, by one schedule."""

    number: int
    key: int
    signature: int
    launch: Launch
    schedule: Schedule
    nests: tuple[Nest, ...] = ()  # one for each sweep,
    budgets: tuple[Budget, ...] = ()  # as are these
    choices: tuple[Choice, ...] = ()
    buffers: int = 0  # if not 0, each queue has so many, and it serves only `choices`


class Unit(NamedTuple):
    name: str
    stem: str
    is_operator: bool
    public_name: str
    null_handle: str  # the name of a routine's status for one
    doc: str
    source_file: str
    chip: Chip
    parameters: tuple[Parameter, ...]
    specialisations: tuple[Specialisation, ...]
    variants: tuple[Variant, ...]

    @property
    def any_pointers(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.any_pointer]

    @property
    def tensors(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.is_tensor]

    @property
    def namespace(self) -> str:
        return f"{self.stem}_op"

    def variants_of(self, launch: Launch) -> list[Variant]:
        return [variant for variant in self.variants if variant.launch is launch]

    def by_key(self) -> dict[int, list[Variant]]:
        found: dict[int, list[Variant]] = {}
        for variant in self.variants:
            found.setdefault(variant.key, []).append(variant)
        return dict(sorted(found.items()))
