"""Lists of tensors: their lengths, and their elements as views."""

from ..diagnostics import Code, Span, error
from ..dtypes import DType
from ..ir import host
from ..ir.kernel import View
from ..ir.needs import Need
from ..ir.scalars import ZERO, Scalar
from ..limits import MAX_ITEMS
from ..parameters import Tensor
from . import numbers
from .host_code import HostCode, length_of, shape_of
from .things import Sequence, Thing


class TensorList(Sequence):
    """A parameter that is a list of tensors."""

    def __init__(self, code: HostCode, tensor: Tensor, dtype: DType) -> None:
        name = tensor.name
        super().__init__(length_of(name), self._element, f"`{name}`", is_parameter=True)
        self.tensor = tensor
        self.dtype = dtype
        self._code = code
        self._has_length = tensor.role != "out" or code.first_list is not None
        if tensor.role == "out":
            length = length_of(code.first_list.name) if code.first_list else ZERO
            code.add(host.SetLength(name, length, tensor.span, implied=True))

    def use(self, span: Span) -> None:
        """Before its length or a tensor of it is asked for."""
        if not self._has_length:
            message = f"{self.name} has no length yet, and no input is a list"
            help = f"set one first: `{self.tensor.name}.length = n`"
            raise error(Code.MISPLACED, span, message, help)
        self._code.path.used_lists |= {self.tensor.name}

    @property
    def may_set_length(self) -> bool:
        is_used = self.tensor.name in self._code.path.used_lists
        return self.tensor.role == "out" and not (is_used or self._code.loops)

    def set_length(self, thing: Thing, span: Span) -> None:
        code, name = self._code, self.tensor.name
        if not self.may_set_length:
            message = "only a list of dl.Out is given a length, before its first use"
            raise error(Code.MISPLACED, span, message, "set it once, above any loop")
        length = numbers.as_int(thing, span)
        allowed = numbers.within(length, 0, MAX_ITEMS)
        code.imply(allowed, Need.LIST_LENGTH(name, MAX_ITEMS), span)
        code.add(host.SetLength(name, length, span))
        self._has_length = True
        self.use(span)

    def _element(self, index: Scalar, span: Span) -> View:
        role, name = self.tensor.role, self._code.element(self.tensor, index, span)
        return View(
            name,
            self.dtype,
            None if role == "out" else shape_of(name),
            name=self.tensor.name,
            readable=role != "out",
            writable=role != "in",
        )
