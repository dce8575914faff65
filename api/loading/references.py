"""What an operator's reference says that a call should give."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import Code, CompileError, error
from dslc.lowering.parameters import Tensor, parameter_name

from ..arrays import convert, native, numpy_dtype, widen
from ..calling.calls import Call
from ..calling.device import DeviceArray
from .tracebacks import python_failure

Reference = Callable[..., Any]


def expected_results(reference: Reference, call: Call) -> dict[str, NDArray[Any]]:
    """The right value of each array that `call` writes. Ask before the call runs.

    The reference gets copies, with floats widened to float64, and its results are
    rounded once. A call that only moves data gives it the original bits instead.
    """
    return {
        name: convert(
            result, numpy_dtype(call.binding.dtypes[parameter_name(name)].name)
        )
        for name, result in unrounded_results(reference, call).items()
    }


def unrounded_results(
    reference: Reference,
    call: Call,
    adjust: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray,
) -> dict[str, NDArray[Any]]:
    """What the reference gives, with `adjust` applied to each of its arrays."""
    copies: dict[int, NDArray[Any]] = {}  # an array that is given twice stays one
    values: dict[str, Any] = {}
    for name, array in call.binding.arrays.items():
        if isinstance(array, DeviceArray | np.ndarray) and id(array) not in copies:
            host = array.numpy() if isinstance(array, DeviceArray) else array
            host = host.astype(native(host.dtype), order="C")
            copies[id(array)] = adjust(host if call.moves_only else widen(host))
        values[name] = copies.get(id(array))
    for attribute in call.program.attributes:
        value: Any = call.binding.scalars[attribute.name]
        if value is not None and attribute.dtype is not None:
            value = convert(value, numpy_dtype(attribute.dtype.name)).item()
        values[attribute.name] = value
    for tensor in call.program.tensors:
        if tensor.on_host:
            items = call.binding.scalars[tensor.name]
            values[tensor.name] = (
                None if items is None else np.array(items, tensor.on_host.kind)
            )
        elif tensor.is_list and tensor.role != "out":
            values[tensor.name] = call.value_of(tensor, values)
    evaluate = _of_routine if call.program.kind == "routine" else _of_operator
    return evaluate(reference, call, values)


def _of_routine(
    reference: Reference, call: Call, values: Mapping[str, Any]
) -> dict[str, Any]:
    in_order = (values[parameter.name] for parameter in call.program.parameters)
    flat = [v.reshape(-1) if isinstance(v, np.ndarray) else v for v in in_order]
    try:
        _evaluate(reference, flat, {})
    except CompileError:
        # Where a routine returns early, its reference may not expect the arguments.
        if call.plan.launches:
            raise
    return {p.name: values[p.name] for p in call.results if values[p.name] is not None}


def _of_operator(
    reference: Reference, call: Call, values: Mapping[str, Any]
) -> dict[str, Any]:
    inputs = [values[p.name] for p in call.program.tensors if p.role != "out"]
    returned = _evaluate(reference, inputs, _keywords(reference, call, values))
    is_one_list = [p.is_list for p in call.results] == [True]
    results = (
        returned if isinstance(returned, tuple) and not is_one_list else (returned,)
    )
    advice = "a reference returns an array for each output, several as a tuple"
    if len(results) != len(call.results):
        gave = " and ".join(map(_shape_in_words, results)) or "nothing"
        has = " and ".join(
            _shape_in_words(call.value_of(p, call.arrays)) for p in call.results
        )
        message = (
            f"the reference gave {len(results)} results for {len(call.results)}: "
            f"{gave}, where the operator has {has}"
        )
        raise error(Code.MODULE_FAILED, call.results[0].span, message, advice)
    expected = {}
    each = (
        (parameter, name, np.asarray(result))
        for parameter, given in zip(call.results, results, strict=True)
        for name, result in _by_array(call, parameter, given).items()
    )
    for parameter, name, result in each:
        array = call.arrays[name]
        assert array is not None and array.shape is not None
        if result.dtype.kind in "OSU":
            found = f"a {type(returned).__name__} that holds no numbers"
        elif parameter.is_counted and not _may_be_part(result.shape, array.shape):
            found = (
                f"shape {result.shape}, where the operator has room for {array.shape}"
            )
            advice = "only the first extent of an output can depend on the data"
        elif not parameter.is_counted and result.shape not in (array.shape, ()):
            found = f"shape {result.shape}, where the operator has {array.shape}"
            advice = (
                f"if the reference is right, set `{parameter.name}.shape = ...` in the "
                "operator; an output takes the inputs' broadcast shape otherwise"
            )
        elif result.dtype.kind == "c" and array.dtype.kind != "c":
            found = f"complex numbers, where the operator has {array.dtype}"
            advice = "return the real part, or give the output a complex dtype"
        else:
            shape = result.shape if parameter.is_counted else array.shape
            expected[name] = np.broadcast_to(result, shape)
            continue
        message = f"for `{name}`, the reference gave {found}"
        raise error(Code.MODULE_FAILED, parameter.span, message, advice)
    return expected


def _may_be_part(shape: tuple[int, ...], most: tuple[int, ...]) -> bool:
    return len(shape) == len(most) and shape[1:] == most[1:] and shape <= most


def _by_array(call: Call, parameter: Tensor, given: Any) -> dict[str, Any]:
    names = call.names_of(parameter)
    if not parameter.is_list:
        return {parameter.name: given}
    is_listed = isinstance(given, list | tuple)
    if not is_listed or len(given) != len(names):
        found = f"{len(given)} arrays" if is_listed else _shape_in_words(given)
        message = (
            f"for `{parameter.name}`, the reference gave {found}, "
            f"where the operator has a list of {len(names)}"
        )
        raise error(Code.MODULE_FAILED, parameter.span, message, "return such a list")
    return dict(zip(names, given, strict=True))


def _shape_in_words(value: object) -> str:
    shape = getattr(value, "shape", None)
    return f"a {type(value).__name__}" if shape is None else f"shape {shape}"


def takes(reference: Reference, attribute: str) -> bool:
    parameters = _parameters(reference)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return takes_any or attribute in parameters


def _parameters(reference: Reference) -> Mapping[str, inspect.Parameter]:
    if isinstance(reference, np.ufunc):  # its keywords mean other things
        return {}
    try:
        return inspect.signature(reference).parameters
    except ValueError:  # a function written in C
        return {}


def _keywords(
    reference: Reference, call: Call, values: Mapping[str, Any]
) -> dict[str, Any]:
    """The attributes that the reference takes, and if it asks, the output's `dtype`."""
    parameters = _parameters(reference)
    keywords = {
        p.name: values[p.name]
        for p in call.program.attributes
        if not p.graph_only and takes(reference, p.name)
    }
    asks = (
        "dtype" in parameters and parameters["dtype"].default is inspect.Parameter.empty
    )
    if asks and "dtype" not in values:
        keywords["dtype"] = numpy_dtype(call.binding.dtypes[call.results[0].name].name)
    return keywords


def _evaluate(
    reference: Reference, arguments: list[Any], keywords: Mapping[str, Any]
) -> Any:
    try:
        quiet = warnings.catch_warnings(action="ignore", category=RuntimeWarning)
        with quiet, np.errstate(all="ignore"):
            return reference(*arguments, **keywords)
    except Exception as failure:
        advice = "a reference takes the inputs in order, and attributes by name"
        raise python_failure(
            failure, "the reference raised ", advice, reference
        ) from None
