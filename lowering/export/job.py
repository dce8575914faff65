"""What an export is made from: compiled programs, and sample calls of them."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

import attrs

from ..chips import Chip
from ..dtypes import DType
from ..emit.aclnn import snake_name
from ..interface import KernelFacts
from ..ir.unit import Unit
from ..parameters import AttributeValue, Tensor, parameter_name
from ..program import Program

Kind = Literal["ops-math", "ops-nn", "ops-blas", "custom-op"]
Language = Literal["zh", "en"]


@attrs.frozen
class Tolerance:
    """A value passes within `atol + rtol * |expected|`."""

    rtol: float = 0.0
    atol: float = 0.0


@attrs.frozen
class Array:
    """A tensor of a sample call. A complex element counts as two values."""

    dtype: DType
    shape: tuple[int, ...]
    before: tuple[float, ...] = ()
    after: tuple[float, ...] = ()  # what the call should leave, if it writes here
    tolerance: Tolerance = Tolerance()


@attrs.frozen
class Planned:
    """A launch, as the generated tiling planned it."""

    kernel: KernelFacts
    max_tile: int
    tile: int
    shares: tuple[int, ...]  # of its largest sweep
    cores: int
    main_sweep: int


@attrs.frozen
class Sample:
    """A call of the operator."""

    dtypes: Mapping[str, DType]  # of each tensor parameter, in order
    scalars: Mapping[str, AttributeValue]  # with the items of inputs on the host
    arrays: Mapping[str, Array]  # a list's tensors go by `element_name`
    launches: tuple[Planned, ...]
    about: str = "plain"  # what it is there for, as part of a test's name
    cores: int | None = None  # of a shrunk chip, all of which it uses
    ub_bytes: int | None = None
    refusal: str = ""  # why the tiling refuses it, if it does

    def of(self, tensor: Tensor) -> dict[str, Array]:
        """A parameter's arrays. An absent input has none."""
        arrays = self.arrays.items()
        return {k: v for k, v in arrays if parameter_name(k) == tensor.name}


@attrs.frozen
class Target:
    """The operator, compiled for chips of one architecture."""

    program: Program
    chips: tuple[Chip, ...]
    small: tuple[Sample, ...]  # one for each signature, with values
    large: tuple[Sample, ...]  # planned only, to reach as many kernels as they can
    refused: tuple[Sample, ...] = ()  # one for each check that a call was found to fail
    edges: tuple[Sample, ...] = ()  # for the kernel's unit test, with values
    planned: tuple[Sample, ...] = ()  # for the tiling's
    cases_csv: str = ""  # a routine's test cases
    # Its files and its namespace go by the public name, which a repository has once.
    unit: Unit = attrs.field(init=False)

    @unit.default
    def _renamed(self) -> Unit:
        unit = self.program.unit
        return attrs.evolve(unit, stem=file_name(unit.public_name, unit.is_operator))

    @property
    def arch_folder(self) -> str:
        return f"arch{self.unit.chip.arch.number // 100}"

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(chip.family for chip in self.chips))

    @property
    def example(self) -> Sample:
        """The sample to show: in types that C++ prints, and as varied as they come."""

        def merit(sample: Sample) -> tuple[bool, int, int, int]:
            dtypes = list(sample.dtypes.values())
            plain = all(d.category == "int" or d.part.size != 2 for d in dtypes)
            floats = sum(d.part.name == "float32" for d in dtypes)
            return plain, floats, len(set(dtypes)), -sum(d.size for d in dtypes)

        return max(self.small, key=merit)


class Tested(NamedTuple):
    """Where the text that was tested goes, for one target."""

    target: Target
    namespace: str
    kernel_file: str
    data_file: str
    tiling_file: str


@attrs.frozen
class Job:
    """One export, with a target for each architecture."""

    kind: Kind
    targets: tuple[Target, ...]
    language: Language
    tolerances: Mapping[str, Tolerance]  # of the precision standard, by dtype name
    has_reference: bool  # if not, the samples' results are the simulator's
    source: str  # the operator's file, in the folder of its sources
    chosen_family: str | None = None
    category: str = ""  # the folder of experimental/ that the export is in
    own_op_api: str = ""  # the folder's hand-written op_api/, if it has one
    own_calls_inner: bool = False  # which calls the generated aclnnInner functions
    own_readme: bool = False  # the family's README is someone else's

    @property
    def target(self) -> Target:
        return self.targets[0]

    @property
    def unit(self) -> Unit:
        return self.target.unit

    @property
    def name(self) -> str:
        return self.unit.stem

    @property
    def families(self) -> list[str]:
        """Of the chips."""
        return [family for target in self.targets for family in target.families]

    @property
    def in_repository(self) -> bool:
        """Whether this is an operator's folder in one of CANN's repositories."""
        return self.kind in ("ops-math", "ops-nn")

    @property
    def family(self) -> str:
        """A routine's folder: its name less its precision, unless another was chosen.

        That is a letter, or two if it mixes real and complex. The two complex dot
        products are of the family `dot`.
        """
        if self.chosen_family:
            return self.chosen_family
        dtypes = [dtypes_of(self.unit, p)[0] for p in self.unit.tensors]
        dtypes += [p.dtype for p in self.unit.attributes if p.dtype]
        is_mixed = {"float", "complex"} <= {dtype.category for dtype in dtypes}
        precision = "(?:sc|cs|dz|zd)" if is_mixed else "[sdczh]"
        name = re.sub(rf"^(i?){precision}(?=[a-z].)", r"\1", self.name)
        return "dot" if name in ("dotc", "dotu") else name

    @property
    def source_folder(self) -> str:
        if self.kind == "ops-blas":
            return f"blas/{self.family}/source/{self.name}"
        return "source"

    @property
    def tested(self) -> list[Tested]:
        """An operator's host code has every architecture, each in a namespace."""
        found = []
        for target in self.targets:
            space, kernel, host = self.unit.namespace, "op_kernel", "op_host"
            arch = target.arch_folder
            if self.kind == "ops-blas":
                kernel = host = f"blas/{self.family}/{arch}"
            elif len(self.targets) > 1:
                space = f"{space}::{arch}"
                kernel, host = f"{kernel}/{arch}", f"{host}/{arch}"
            found.append(
                Tested(
                    target,
                    space,
                    f"{kernel}/{self.name}_kernel.h",
                    f"{kernel}/{self.name}_tiling_data.h",
                    f"{host}/{self.name}_tiling.h",
                )
            )
        return found

    @property
    def _needs_own_api(self) -> bool:
        """A generated aclnn is named after the type, and takes every attribute."""
        unit = self.unit
        hides = self.in_repository and any(p.graph_only for p in unit.attributes)
        is_renamed = unit.is_operator and unit.api_name != unit.public_name
        return (hides or is_renamed) and not self.own_op_api

    @property
    def writes_op_api(self) -> bool:
        """Whether `op_api/` checks and launches by itself, with no generated aclnn."""
        return self._needs_own_api and self.in_repository and is_plain(self.unit)

    @property
    def forwards(self) -> bool:
        """Whether `op_api/` calls the generated aclnn."""
        return self._needs_own_api and not self.writes_op_api

    @property
    def aclnn_type(self) -> str:
        """What the repository's CMake is told to generate."""
        if self.forwards or self.own_calls_inner:
            return "aclnn_inner"
        return "aclnn_exclude" if self.writes_op_api or self.own_op_api else "aclnn"

    @property
    def generated_api(self) -> str:
        is_inner = self.forwards and self.in_repository
        return f"aclnn{'Inner' if is_inner else ''}{self.unit.public_name}"

    @property
    def hides_graph_only(self) -> bool:
        return self.kind != "custom-op" or self.forwards


def file_name(public_name: str, is_operator: bool) -> str:
    """The snake case in which upstream names files, folders and kernel entries."""
    prefix = "" if is_operator else "^aclblas(?=[A-Z])"
    return snake_name(re.sub(prefix, "", public_name))


def inputs(unit: Unit) -> list[Tensor]:
    return [p for p in unit.tensors if p.role != "out"]


def outputs(unit: Unit) -> list[Tensor]:
    """An in-place tensor is among the inputs too, under the same name."""
    return [p for p in unit.tensors if p.role != "in"]


def is_plain(unit: Unit) -> bool:
    """Whether each parameter is one tensor in device memory, or one number.

    An output whose length depends on the data is not plain either.
    """
    plain = (p.is_array and not (p.optional or p.is_counted) for p in unit.tensors)
    return all(plain) and not any(
        p.kind == "str" or p.in_cann.is_list for p in unit.attributes
    )


def dtypes_of(unit: Unit, parameter: Tensor) -> list[DType]:
    """A tensor's dtype in each signature."""
    position = unit.tensors.index(parameter)
    return [each.signature[position] for each in unit.specialisations]
