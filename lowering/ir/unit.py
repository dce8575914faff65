"""Everything that one operator or routine compiles to, ready to be written out."""

from typing import NamedTuple

from ..chips import Chip
from ..interface import Choice, Parameter
from .host import Launch, Specialisation
from .kernel import Kernel
from .machine import Budget, Machine


class Variant(NamedTuple):
    """One launch of the source, for one signature, in one layout."""

    number: int
    key: int
    signature: int
    launch: Launch
    machine: Machine
    budget: Budget
    choices: tuple[Choice, ...] = ()
    buffers: int = (
        0  # if not 0, it has that many in each queue, and serves only `choices`
    )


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
    def tensors(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.is_tensor]

    @property
    def namespace(self) -> str:
        return f"{self.stem}_op"

    def variants_of(self, launch: Launch) -> list[Variant]:
        return [variant for variant in self.variants if variant.launch is launch]

    def staged_kernel(self, launch: Launch) -> Kernel:
        return self.variants_of(launch)[0].machine.kernel

    def by_key(self) -> dict[int, list[Variant]]:
        found: dict[int, list[Variant]] = {}
        for variant in self.variants:
            found.setdefault(variant.key, []).append(variant)
        return dict(sorted(found.items()))
