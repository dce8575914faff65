"""Runs the text of an array program with NumPy standing in for `dl`.

Numbers stay whole and small enough for their dtype, so that every result is exact.
"""

import ast
import functools
import math
import types

import numpy as np
from index_model import WORDS, has_arrays
from model_values import numpy_dtype
from numpy.lib.array_utils import normalize_axis_tuple

from dslc.lowering.limits import MAX_RANK
from support.indices import loaded, stored

MOST_ELEMENTS = 1_000_000
_MOST_TURNS = 12
FLOATS = {"bfloat16": 2**8, "float16": 2**11, "float32": 2**22, "complex64": 2**22}
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32")
MOVED = ("int64", "uint32", "uint64", "float64", "complex32")


class Unjudged(Exception):
    """The call would be inexact, too large, or past a stated limit of the language."""


def checked(value, most=MOST_ELEMENTS):
    if isinstance(value, np.ndarray | np.generic):
        if value.ndim > MAX_RANK or value.size > most:
            raise Unjudged
        if not np.all(abs(value) < FLOATS.get(value.dtype.name, np.inf)):
            raise Unjudged
    return value


def _reduction(name):
    def reduce(x, axis=None, keepdims=False, **more):
        x = np.asarray(x)
        axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
        count = math.prod(x.shape[each] for each in axes)
        if count <= more.get("ddof", 0) and name not in ("sum", "prod", "any", "all"):
            raise Unjudged
        wide = x.astype(np.float32) if x.dtype.name in ("float16", "bfloat16") else x
        if name == "sum" and x.dtype.name in FLOATS:
            checked(np.sum(abs(wide), axis))
        total = getattr(np, name)(wide, axis, keepdims=keepdims, **more)
        return total if name.startswith("arg") else total.astype(x.dtype)

    return reduce


def _cumsum(x, axis=None):
    if x.dtype.name in FLOATS:
        checked(WORDS["cumsum"](abs(x), axis))
    return WORDS["cumsum"](x, axis)


def _floor(x):
    if np.any(abs(x - np.rint(x)) < 1e-4 + 1e-5 * abs(x)):
        raise Unjudged
    return np.floor(x)


def _is_colon(index):
    return isinstance(index, slice) and index == slice(None)


def _whole(x, index):
    """The language takes `x[:]` for all of `x`, even at rank 0."""
    return ... if hasattr(x, "ndim") and _is_colon(index) else index


def _take(x, index):
    """A view even of one element, where NumPy would give a copy."""
    if getattr(index, "dtype", None) == np.bool_:
        return np.asarray(x[index])
    if has_arrays(index):
        return np.asarray(loaded(x, index))
    index = _whole(x, index)
    items = index if isinstance(index, tuple) else (index,)
    return x[(*items, ...) if hasattr(x, "ndim") and ... not in items else index]


def _flip(x, axis=None):
    return np.flip(x, axis) if x.ndim or axis is not None else x


def _slice_axis(x, axis, start, stop, step=1):
    return np.moveaxis(np.moveaxis(x, axis, 0)[start:stop:step], 0, axis)


def _as_strided(x, shape, strides, offset=0):
    reach = [(extent - 1) * each for extent, each in zip(shape, strides, strict=True)]
    low, high = (offset + sum(pick(r, 0) for r in reach) for pick in (min, max))
    if min(shape) < 1 or np.prod(shape) > MOST_ELEMENTS:
        raise Unjudged
    if low < 0 or high >= x.size:
        raise ValueError("the view leaves its array")
    steps = [each * x.itemsize for each in strides]
    return np.lib.stride_tricks.as_strided(np.ravel(x)[offset:], shape, steps)


def _pad(x, widths, mode="constant", **more):
    widest = np.broadcast_to(widths, (x.ndim, 2)).max(axis=1, initial=0)
    if np.prod(widest + x.shape, dtype=float) > MOST_ELEMENTS or not x.ndim:
        raise Unjudged
    if mode == "reflect" and np.any((widest > 0) & (widest >= x.shape)):
        raise Unjudged
    return np.pad(x, widths, mode, **more)


def _full(shape, fill, dtype):
    return np.full(shape, fill).astype(dtype)


def _store(target, index, value):
    """The language also fills a target in order from another shape of its size."""
    index = _whole(target, index)
    shape, own = checked(_take(target, index)).shape, np.shape(value)
    is_other = own != shape and np.size(value) == np.prod(shape) != 1
    if is_other or len(own) > len(shape):
        raise Unjudged
    if has_arrays(index):
        target[...] = stored(target, index, value)
    else:
        target[index] = np.copy(value)


_REDUCTIONS = "sum prod max min any all mean var argmax argmin"
NUMPY = types.SimpleNamespace(
    **{name: getattr(np, name) for name in np.__all__}
    | {name: numpy_dtype(name) for name in (*FLOATS, *INTEGERS, *MOVED, "bool")}
    | {name: _reduction(name) for name in _REDUCTIONS.split()}
    | {"slice_axis": _slice_axis, "as_strided": _as_strided, "pad": _pad}
    | WORDS
    | {"cumsum": _cumsum, "floor": _floor, "flip": _flip, "full": _full}
)


class _Checks(ast.NodeTransformer):
    def visit_Call(self, node):
        return _call("checked", self.generic_visit(node))

    visit_BinOp = visit_Call

    def visit_Subscript(self, node):
        return _call("checked", _call("take", self.visit(node.value), _index(node)))

    def visit_Assign(self, node):
        if isinstance(node.targets[0], ast.Subscript):
            return self._stored(node.targets[0], node.value)
        if isinstance(node.targets[0], ast.Attribute):  # y.shape = ...
            name = ast.Name(node.targets[0].value.id, ast.Store())
            kind = ast.Constant(name.id)
            return ast.Assign([name], _call("output", kind, self.visit(node.value)))
        return self.generic_visit(node)

    def visit_AugAssign(self, node):
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        return self._stored(node.target, ast.BinOp(old, node.op, node.value))

    def visit_Expr(self, node):
        """`y.assign(value)`, or a word that updates its first argument."""
        if node.value.func.attr != "assign":
            call = self.visit(node.value)
            return [ast.Expr(call), ast.Expr(_call("checked", call.args[0].args[0]))]
        name = ast.Name(node.value.func.value.id, ast.Store())
        return ast.Assign([name], _call("copied", self.visit(node.value.args[0])))

    def visit_While(self, node):
        node = self.generic_visit(node)
        node.body.append(ast.Expr(_call("turn")))
        return node

    def _stored(self, target, value):
        return ast.Expr(
            _call("store", self.visit(target.value), _index(target), self.visit(value))
        )


def _index(node):
    return ast.Subscript(ast.Name("index", ast.Load()), node.slice, ast.Load())


def _call(name, *arguments):
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


@functools.lru_cache(4096)
def _compiled(text, mode):
    tree = _Checks().visit(ast.parse(text, mode=mode))
    return compile(ast.fix_missing_locations(tree), "<program>", mode)


class Model:
    """`names` holds the arguments, the named values and the outputs so far."""

    def __init__(self, outputs, budget=200):
        """`outputs` gives their dtypes. `budget` is about a first input's size."""
        self.budget = budget
        self.names = {"dl": NUMPY, "store": _store, "take": _take, "index": np.s_}
        self.names["turn"], self._turns = self._turn, 0
        self.names["copied"] = functools.partial(np.array, order="C")
        self.names["checked"] = functools.partial(checked, most=8 * budget + 4000)
        self.names["output"] = lambda name, shape: np.zeros(
            shape, numpy_dtype(outputs[name])
        )

    def _turn(self):
        self._turns += 1
        if self._turns > _MOST_TURNS:
            raise Unjudged

    def value(self, text):
        with np.errstate(all="ignore"):
            return eval(_compiled(text, "eval"), self.names)

    def run(self, line):
        with np.errstate(all="ignore"):
            exec(_compiled(line, "exec"), self.names)
