"""The decorators that mark a function as dslc's to parse."""

import linecache
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, get_args

Body = Callable[..., Any]
Domain = Mapping[str, tuple[float, ...] | list[Any] | Callable[..., Any]]
Rows = Sequence[Sequence[object]]
NullHandle = Literal["HANDLE_IS_NULLPTR", "NOT_INITIALIZED"]
_C_POINTER = r"(const )?(void|float|double|int|u?int(8|16|32|64)_t|aclblasComplex)\*"


class Definition:
    """A decorated function. Its body is parsed by the compiler, never run."""

    def __init__(self, body: Body) -> None:
        if isinstance(body, Definition) or not hasattr(body, "__code__"):
            raise TypeError("a dslc decorator goes directly on a `def`, and alone")
        self.body = body
        self.name = body.__name__
        self.__doc__ = body.__doc__
        # Its file's or its cell's text, which may be edited before it is compiled.
        linecache.checkcache(body.__code__.co_filename)
        self.lines = linecache.getlines(body.__code__.co_filename, body.__globals__)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError(
            f"`{self.name}` is a {type(self).__name__.lower()}, which Python does not "
            "run; call it from the body of a @dl.operator, and call that"
        )

    def __repr__(self) -> str:
        return f"<dslc {type(self).__name__.lower()} {self.name}>"


class Kernel(Definition):
    """Code for the cores. An operator or a routine launches it by calling it."""


class Function(Definition):
    """A piece of compute, inlined where it is called."""


class Entry(Definition):
    """Code for the host that users call: an operator or a routine.

    It is compiled and built at its first use, as by `dslc.load`.
    """

    def __init__(
        self,
        body: Body,
        public_name: str,
        reference: Body | None,
        soc: str | None,
        domain: Domain | None = None,
        null_handle: NullHandle = "HANDLE_IS_NULLPTR",
        c_types: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(body)
        self.public_name = public_name
        self.reference = reference
        self.soc = soc
        self.domain = dict(domain or {})
        self.null_handle = null_handle
        self.c_types = dict(c_types or {})

    def _built(self) -> Any:
        """Its `dslc.Operator`, from the package that these words are a part of."""
        return sys.modules["dslc"].operator_of(self)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._built()(*arguments, **keywords)

    def plan(self, /, *arguments: Any, **keywords: Any) -> Any:
        """The launches that the same call would make. Nothing runs."""
        return self._built().plan(*arguments, **keywords)

    def profile(self, /, *arguments: Any, **keywords: Any) -> Any:
        """How long the same call takes, and why."""
        return self._built().profile(*arguments, **keywords)

    def values(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Every value that the body names in the same call, whole."""
        return self._built().values(*arguments, **keywords)


class Operator(Entry):
    """An entry that takes tensors, as aclnn and graph mode do."""

    def __init__(
        self,
        body: Body,
        public_name: str,
        reference: Body | None,
        soc: str | None,
        domain: Domain | None = None,
        dtypes: Rows | None = None,
        aclnn: str | None = None,
    ) -> None:
        super().__init__(body, public_name, reference, soc, domain)
        self.dtypes = dtypes
        self.aclnn = aclnn


class Routine(Entry):
    """An entry that takes pointers, as BLAS does."""


def kernel(body: Body) -> Kernel:
    """Marks a function that runs on the cores: queues, then one loop over tiles.

    A launch may give its tiling key as `key=`; otherwise the compiler numbers it.
    """
    return Kernel(body)


def function(body: Body) -> Function:
    """Marks a reusable piece of compute that takes values and returns values."""
    return Function(body)


def operator(
    name: str,
    *,
    reference: Body | None = None,
    soc: str | None = None,
    domain: Domain | None = None,
    dtypes: Rows | None = None,
    aclnn: str | None = None,
) -> Callable[[Body], Operator]:
    """Marks the host function of the operator type `name`, such as "Add".

    `reference` is a NumPy function of the inputs and attributes that returns the
    expected outputs. `soc` is the chip to use when the user names none. `domain`
    bounds the values that tests give to inputs and attributes: {"x": (-1, 1)}.
    `dtypes` lists the only combinations that it takes, each with a dtype for every
    tensor. `aclnn` is the name of its API, if that is not `name`.
    """
    _check_entry("operator", "Add", name, reference, soc, domain)
    is_table = isinstance(dtypes, list | tuple) and all(
        isinstance(row, list | tuple) for row in dtypes
    )
    if dtypes is not None and not (is_table and dtypes):
        raise TypeError("`dtypes` must list rows, such as [(dl.float16, dl.float32)]")
    if aclnn is not None and not isinstance(aclnn, str):
        raise TypeError('`aclnn` must be a name, such as "SqrtBackward"')
    return lambda body: Operator(body, name, reference, soc, domain, dtypes, aclnn)


def routine(
    name: str,
    *,
    reference: Body | None = None,
    soc: str | None = None,
    domain: Domain | None = None,
    null_handle: NullHandle = "HANDLE_IS_NULLPTR",
    c_types: Mapping[str, str] | None = None,
) -> Callable[[Body], Routine]:
    """Marks the host function of the BLAS routine `name`, such as "aclblasSaxpy".

    `reference` is a NumPy function of the same arguments that updates its arrays in
    place. `soc` and `domain` are as for an operator. `null_handle` names the status
    that a null handle gets, which differs among the routines of ops-blas. `c_types`
    spells arrays as an existing C prototype has them: {"x": "uint8_t*"}.
    """
    _check_entry("routine", "aclblasSaxpy", name, reference, soc, domain)
    if null_handle not in get_args(NullHandle):
        choices = " or ".join(f'"{each}"' for each in get_args(NullHandle))
        raise TypeError(f"`null_handle` must be {choices}")
    if c_types is not None and not (
        isinstance(c_types, Mapping)
        and all(re.fullmatch(_C_POINTER, str(each)) for each in c_types.values())
    ):
        raise TypeError('`c_types` must be a dict of pointers, such as {"x": "void*"}')
    return lambda body: Routine(
        body, name, reference, soc, domain, null_handle, c_types
    )


def _check_entry(
    decorator: str,
    example: str,
    name: object,
    reference: object,
    soc: object,
    domain: object,
) -> None:
    if not isinstance(name, str):
        raise TypeError(f'@dl.{decorator} needs a name: @dl.{decorator}("{example}")')
    if reference is not None and not callable(reference):
        raise TypeError("`reference` must be a function")
    if soc is not None and not isinstance(soc, str):
        raise TypeError('`soc` must be a name, such as "Ascend950PR"')
    if domain is not None and not isinstance(domain, Mapping):
        raise TypeError('`domain` must be a dict, such as {"x": (-1, 1)}')
