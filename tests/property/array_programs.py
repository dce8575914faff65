"""Writes random programs over arrays, axes and views.

A program grows beside one example call in NumPy, so that each line suits the shapes
before it. It keeps how it drew each argument, and draws them afresh for other calls.
"""

import functools
import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from array_model import INTEGERS, MOVED, Model, Unjudged
from model_values import numpy_dtype

FAMILY = 20  # programs of one dtype, which share a build
DTYPES = (
    *("float32", "int8", "float16", "int64", "int32", "bool", "complex64", "uint16"),
    *("float32", "bfloat16", "uint8", "float64", "int16", "complex32", "float32"),
    *("uint32", "int32", "uint64"),
)
_LENGTHS = (100, 130, 130, 170, 170, 220, 300, 500)  # most programs are cheap to build
INDEX_TYPES = {"i0": "int32", "i1": "int64", "i2": "int8"}
_INPUTS, _INTS, _FLAGS = 6, 28, 4
FAILURES = (Unjudged, ValueError, IndexError, TypeError, ZeroDivisionError)


def outputs(dtype):
    return {"y": dtype, "u": dtype, "p": "int64", "m": "bool", "f": "float32"}


def parameters(dtype):
    """Every program of a family has these."""
    return (
        {f"x{n}": f"dl.In[dl.{dtype}]" for n in range(_INPUTS)}
        | {name: f"dl.In[dl.{each}]" for name, each in INDEX_TYPES.items()}
        | {"z": f"dl.InOut[dl.{dtype}]"}
        | {name: f"dl.Out[dl.{each}]" for name, each in outputs(dtype).items()}
        | {f"a{n}": "int" for n in range(_INTS)}
        | {f"k{n}": "bool" for n in range(_FLAGS)}
    )


class Draw(NamedTuple):
    """`how(chance, model)` gives a value for each of these parameters."""

    names: tuple[str, ...]
    how: Callable


class Program(NamedTuple):
    number: int
    dtype: str
    steps: list  # lines, and before each the draws that it needs

    @property
    def lines(self):
        texts = (step for step in self.steps if isinstance(step, str))
        return [line for text in texts for line in text.splitlines()]


def perform(step, chance, model, arguments):
    if isinstance(step, str):
        model.run(step)
        return
    for name, value in zip(step.names, step.how(chance, model), strict=True):
        arguments[name] = value
        model.names[name] = value.copy() if isinstance(value, np.ndarray) else value


def random_shape(chance, rank, budget):
    shape = []
    for left in range(rank, 0, -1):
        share = budget ** (chance.choice([1, 1, 1 / left, 1 / left, 1 / left]))
        share = min(share, budget / 2 ** (left - 1))
        extent = chance.choice([1, 2, 3, 4, 6, 8, 16, 32, 64, *[0] * 9])
        if not 0 < extent <= budget:
            extent = chance.randint(2, max(2, int(share)))
        shape.append(0 if chance.random() < 0.08 / rank else extent)
        budget = max(budget // extent, 1)
    chance.shuffle(shape)
    return tuple(shape)


def random_array(chance, dtype, shape):
    generator = np.random.default_rng(chance.getrandbits(32))
    dtype = numpy_dtype(dtype)
    if dtype.name == "bool":
        return np.asarray(generator.random(shape) < chance.choice([0.02, 0.5, 0.98]))
    most = 2**60 if dtype.name in MOVED and dtype.name != "complex32" else 5
    real, imaginary = generator.integers(-most, most, (2, *shape))
    numbers = real + 1j * imaginary if "complex" in dtype.name else real
    return np.asarray(numbers).astype(dtype)


class Writer:
    """Methods that take `v`, the text of an array, give the text of another."""

    def __init__(self, dtype, chance):
        self.dtype, self.chance = dtype, chance
        self.model, self.steps, self.arguments = Model(outputs(dtype)), [], {}
        self.named = []
        self.constancy = chance.choice([0, 0.5, 0.5, 1])

    def add(self, step):
        perform(step, self.chance, self.model, self.arguments)
        self.steps.append(step)

    def pick(self, *choices):
        return self.chance.choice(choices)

    def maybe(self, odds):
        return self.chance.random() < odds

    def rank(self, v):
        return self.model.value(v).ndim

    def type_of(self, v):
        return self.model.value(v).dtype.name

    def attempt(self, methods, *given):
        """The first of a few random methods that NumPy accepts."""
        for _ in range(12):
            state = self.steps, self.arguments, self.named, self.model.names
            before = [each.copy() for each in state]
            try:
                text = self.pick(*methods)(*given)
                if text:
                    self.model.value(text)
                return text
            except FAILURES:
                self.steps, self.arguments, self.named, self.model.names = before
        raise Unjudged

    # Arguments

    def fresh(self, letter, count, most):
        first = sum(name[0] == letter for name in self.arguments)
        if first + count > most:
            raise Unjudged
        return tuple(f"{letter}{first + n}" for n in range(count))

    def ints(self, v, how):
        """Constants or attributes, which `how(chance, shape)` draws."""

        def draw(chance, model):
            return how(chance, model.value(v).shape)

        values = draw(self.chance, self.model)
        if self.maybe(self.constancy):
            return [str(each) for each in values]
        names = self.fresh("a", len(values), _INTS)
        self.add(Draw(names, draw))
        return list(names)

    def small(self, low, high, count=1):
        def how(chance, _):
            return [chance.randint(low, high) for _ in range(count)]

        return self.ints("dl.zeros(())", how)

    def axes(self, v, count=1, more=0):
        def how(chance, shape):
            rank = len(shape) + more
            if chance.random() < 0.01:
                return [chance.randint(-rank - 1, rank) for _ in range(count)]
            axes = chance.sample(range(rank), count)
            return [axis - rank * chance.randrange(2) for axis in axes]

        return self.ints(v, how)

    def axis(self, v, more=0):
        return self.axes(v, 1, more)[0]

    def some_axes(self, v, more=0):
        if self.maybe(0.65):
            return self.axis(v, more)
        count = self.chance.randint(1, max(min(self.rank(v), 3), 1))
        return as_tuple(self.axes(v, count, more and count))

    def flag(self):
        if self.maybe(0.8):
            return self.pick("True", "False")
        names = self.fresh("k", 1, _FLAGS)
        self.add(Draw(names, lambda chance, _: [chance.random() < 0.5]))
        return names[0]

    def tensor(self, shape_of, name=None):
        def draw(chance, model):
            return [random_array(chance, self.dtype, shape_of(chance, model))]

        names = (name,) if name else self.fresh("x", 1, _INPUTS)
        self.add(Draw(names, draw))
        return names[0]

    def any_tensor(self, name=None):
        usual = self.pick(0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 7, 8)

        def shape_of(chance, model):
            rank = usual if chance.random() < 0.7 else chance.randint(0, 8)
            return random_shape(chance, rank, model.budget)

        return self.tensor(shape_of, name)

    def tensor_like(self, v, axis=None):
        """It broadcasts to `v`, or differs from it along `axis`."""

        def shape_of(chance, model):
            shape = list(model.value(v).shape)
            if axis:
                shape[model.value(axis)] = chance.choice([0, 1, 2, 5, 8, 33])
            elif chance.random() < 0.6:
                shape = [chance.choice([1, n, n]) for n in shape]
                shape = shape[chance.choice([0, chance.randint(0, len(shape))]) :]
            if math.prod(shape) > 10**6:
                raise Unjudged
            return shape

        return self.cast(self.tensor(shape_of), self.type_of(v))

    def name(self, v):
        """A view of what is stored to stays unnamed: NumPy copies at other times."""
        value = self.model.value(v)
        if v.isidentifier() or (is_stored_to(v) and not v.startswith("(")):
            return v
        if is_stored_to(v) and (value.base is not None or not v.endswith(")")):
            return v
        self.add(f"v{len(self.named)} = {v}")
        self.named.append(f"v{len(self.named)}")
        return self.named[-1]

    # Views

    def bounds(self, v, axis):
        def how(chance, shape, signed):
            n = shape[axis] if axis is not None else chance.choice(shape)
            low, high = chance.randint(0, n // 3), n - chance.randint(0, n // 3)
            low, high = (
                b - n if b < n and chance.random() < 0.3 else b for b in (low, high)
            )
            if chance.random() < 0.1:
                low, high = (
                    chance.choice([-(2**62), -n - 1, -1, 0, 1, n, 2**62]) for _ in "ab"
                )
            step = chance.choice([1, 2, 2, 3, 7, -1, -1, -2, -5]) if signed else 1
            return [low, high, step] if step > 0 else [high, low, step]

        signed = self.maybe(0.6)
        low, high, step = self.ints(v, functools.partial(how, signed=signed))
        low, high = (self.pick(each, None) for each in (low, high))
        return low, high, step if signed else None

    def item(self, v, axis):
        if self.maybe(0.25):
            return ":"
        if self.maybe(0.25):
            return self.ints(v, lambda c, s: [c.randrange(-s[axis], s[axis])])[0]
        low, high, step = self.bounds(v, axis)
        return f"{low or ''}:{high or ''}" + (f":{step}" if step else "")

    def index(self, v):
        count = min(self.rank(v), self.pick(1, 1, 2, 2, 3))
        behind = self.pick(0, self.chance.randint(0, count), count)
        items = [self.item(v, axis) for axis in range(count - behind)]
        items += ["..."] * (bool(behind) or count == self.rank(v))
        items += [self.item(v, axis) for axis in range(-behind, 0)]
        if self.maybe(0.2):
            items.insert(self.chance.randint(0, len(items)), "None")
        return f"{v}[{', '.join(items)}]"

    def slice_axis(self, v):
        axis, (low, high, step) = self.axis(v), self.bounds(v, None)
        return f"dl.slice_axis({v}, {axis}, {low}, {high}{f', {step}' if step else ''})"

    def transpose(self, v):
        if self.maybe(0.5):
            return self.pick(f"{v}.T", f"dl.transpose({v})")
        return f"dl.transpose({v}, {as_tuple(self.axes(v, self.rank(v)))})"

    def moveaxis(self, v):
        if self.maybe(0.7):
            word = self.pick("moveaxis", "swapaxes")
            return f"dl.{word}({v}, {self.axis(v)}, {self.axis(v)})"
        source, target = (as_tuple(self.axes(v, 2)) for _ in "ab")
        return f"dl.moveaxis({v}, {source}, {target})"

    def flip(self, v):
        return f"dl.flip({v}{f', {self.some_axes(v)}' if self.maybe(0.8) else ''})"

    def expand_dims(self, v):
        return f"dl.expand_dims({v}, {self.some_axes(v, 1)})"

    def broadcast_to(self, v):
        v, (count,) = self.name(v), self.small(0 if self.maybe(0.1) else 1, 5)
        if self.maybe(0.5):
            return f"dl.broadcast_to({v}, ({count}, *{v}.shape))"
        return f"dl.broadcast_to({v}[..., None], (*{v}.shape, {count}))"

    def reshape(self, v):
        v = self.name(v)
        if self.maybe(0.25):
            (factor,) = self.ints(v, lambda c, s: [_divisor(c, math.prod(s))])
            return f"{v}.reshape({self.pick(f'-1, {factor}', f'{factor}, -1')})"
        shape = self.pick(
            "-1",
            f"{v}.size",
            f"{v}.shape[0], -1",
            f"-1, {v}.shape[-1]",
            f"{v}.shape[::-1]",
            f"*{v}.shape[:-2], -1",
            f"1, *{v}.shape",
            f"{v}.shape[1:] + {v}.shape[:1]",
        )
        return f"{v}.reshape({shape})"

    def as_strided(self, v):
        def how(chance, shape):
            size, steps = math.prod(shape), [chance.randint(-3, 9) for _ in "ab"]
            first = chance.randint(1, max(min(size // 20, 40), 1))
            room = size - 1 - (first - 1) * abs(steps[0])
            extents = [first, chance.randint(1, room // (abs(steps[1]) or 99) + 1)]
            offset = sum(
                (1 - n) * s for n, s in zip(extents, steps, strict=True) if s < 0
            )
            order = chance.choice([1, -1])
            return [*extents[::order], *steps[::order], offset]

        a, b, c, d, offset = self.ints(v, how)
        return f"dl.as_strided({v}, ({a}, {b}), ({c}, {d}), {offset})"

    def split(self, v):
        axis = self.axis(v)
        cuts = self.pick("2", "3", as_tuple(sorted(self.small(0, 6, 2))))
        return f"dl.split({v}, {cuts}, axis={axis})[{self.pick(0, 1, -1)}]"

    def rearrangements(self):
        return [self.index] * 3 + [
            *(self.slice_axis, self.transpose, self.transpose, self.moveaxis),
            *(self.flip, self.expand_dims, self.split),
        ]

    # Joins

    def join(self, v):
        v, is_stack = self.name(v), self.maybe(0.35)
        axis, parts = self.axis(v, is_stack), [v]
        for _ in range(self.pick(0, 1, 1, 1, 1, 2, 2)):
            if is_stack or self.maybe(0.4):
                parts.append(self.twin(v))
            elif self.maybe(0.5):
                parts.append(self.tensor_like(v, axis))
            else:
                low, high, step = self.bounds(v, None)
                parts.append(f"dl.slice_axis({v}, {axis}, {low}, {high}, {step or 1})")
        self.chance.shuffle(parts)
        axis = axis if is_stack or self.maybe(0.9) else None
        return f"dl.{'stack' if is_stack else 'concatenate'}({as_tuple(parts)}, {axis})"

    def pad(self, v):
        mode = self.pick("constant", "constant", "edge", "reflect")

        def how(chance, shape, each):
            extents = shape[-rank:] if each else [min(shape, default=0)]
            most = [n - 1 if mode == "reflect" else 40 for n in extents for _ in "ab"]
            return [min(chance.choice([0, 0, 1, 1, 2, 3, 9]), max(n, 0)) for n in most]

        rank, each = self.rank(v), self.maybe(0.8)
        widths = self.ints(v, functools.partial(how, each=each))
        pairs = [as_tuple(widths[at : at + 2]) for at in range(0, len(widths), 2)]
        widths = as_tuple(pairs) if each else self.pick(pairs[0], widths[0])
        fill = f", constant_values={self.number(v)}" * (mode == "constant")
        return f'dl.pad({v}, {widths}, "{mode}"{fill})'

    # Values

    def number(self, v):
        return (
            self.pick("True", "False")
            if self.type_of(v) == "bool"
            else self.pick("1", "2", "3")
        )

    def cast(self, v, dtype):
        """Only where no number is out of range, since the language saturates."""
        own = self.type_of(v)
        if own == dtype:
            return v
        is_safe = own in ("bool", "int8", "uint8") and dtype[0] != "u"
        is_wide = dtype in ("float32", "int32", "int64") and own not in MOVED
        if "complex" in own + dtype or not (is_safe or is_wide or own == "bool"):
            raise Unjudged
        return f"{v}.astype(dl.{dtype})"

    def convert(self, v):
        if self.type_of(v) == "complex64":
            return f"dl.{self.pick('real', 'imag', 'conj')}({v})"
        return self.cast(v, self.pick("float32", "int32", self.dtype))

    def filled(self, v):
        if self.maybe(0.5):
            return f"dl.{self.pick('zeros', 'ones')}({v}.shape, {v}.dtype)"
        return f"dl.full({v}.shape, {self.number(v)}, {v}.dtype)"

    def reinterpret(self, v):
        """Not of floats, whose zeros may have either sign."""
        if self.type_of(v) not in (*INTEGERS, "int64") or not self.rank(v):
            raise Unjudged
        if self.type_of(v) in INTEGERS and self.maybe(0.5):
            v = f"({v} + 1)"
        return f"{v}.view(dl.{self.pick('uint8', 'int8')})"

    def positions(self, v):
        """An int32 array that broadcasts to `v`."""
        start, step = self.pick(0, 0, 5, -3), self.pick(1, 1, 2, -1)
        length, view = self.pick(
            (f"{v}.shape[-1]", ""),
            (f"{v}.shape[{self.axis(v) if self.maybe(0.2) else -1}]", ""),
            (f"{v}.shape[-2]", "[:, None]"),
            (f"{v}.size", f".reshape({v}.shape)"),
            (f"{v}.size", f".reshape({v}.shape[::-1]).T"),
        )
        stop = f"{start} + {length} * {step}"
        return f"dl.arange({start}, {stop}, {step}, dtype=dl.int32){view}"

    def condition(self, v):
        dtype = self.type_of(v)
        if dtype in MOVED or self.maybe(0.3):
            return f"({self.positions(v)} % 3 == 1)"
        if dtype == "bool":
            return self.partner(v)
        return f"({v} {'!=' if dtype == 'complex64' else '>'} {self.partner(v)})"

    def twin(self, v):
        """Of the shape and dtype of `v`."""
        return self.pick(
            lambda: v,
            lambda: self.flip(v),
            lambda: self.combine(v),
            lambda: self.filled(v),
            lambda: self.refill(v),
            lambda: f"{v}.T.reshape({v}.shape)",
        )()

    def refill(self, v):
        """A join of parts of `v`, with its shape."""
        if self.maybe(0.5):
            return f"dl.concatenate(({v}[..., 1:], {v}[..., :1]), -1)"
        widths = as_tuple(["(1, 1)", *["(0, 0)"] * (self.rank(v) - 1)])
        return f'dl.pad({v}[1:-1], {widths}, "{self.pick("edge", "reflect")}")'

    def partner(self, v):
        """It has the dtype of `v`, and is likely to broadcast with it."""
        dtype, end = self.type_of(v), self.pick("0, 1", "-1, None")
        makers = [
            lambda: self.tensor_like(v),
            lambda: self.tensor_like(v),
            lambda: self.flip(v),
            lambda: self.filled(v),
            lambda: f"dl.slice_axis({v}, {self.axis(v)}, {end})",
            lambda: self.cast(self.pick(v, *self.named), dtype),
            lambda: self.cast(self.positions(v), dtype),
            lambda: self.cast(self.total(v, "True"), dtype),
            lambda: self.cast(self.total(v, "True"), dtype),
            lambda: self.cast(self.total(self.pick(v, *self.named)), dtype),
        ]
        return self.attempt(makers)

    def combine(self, v):
        v, dtype = self.name(v), self.type_of(v)
        a, b = v, self.number(v) if self.maybe(0.2) else self.partner(v)
        if dtype in MOVED or self.maybe(0.15):
            return f"dl.where({self.condition(v)}, {a}, {b})"
        a, b = self.pick((a, b), (b, a))
        if dtype not in ("bool", "complex64") and self.maybe(0.15):
            return f"dl.{self.pick('maximum', 'minimum')}({a}, {b})"
        return f"({a} {self.pick(*'&|^' if dtype == 'bool' else '++--*')} {b})"

    def total(self, v, keepdims=None):
        dtype = self.type_of(v)
        words = ["sum", "sum", "sum", "max", "max", "min", "argmax", "argmin", "prod"]
        words += ["mean", "var"] * 2 * (dtype == "float32") + ["any"]
        only = {"bool": ["any", "all", "argmax", "argmin"], "complex64": ["sum"]}
        word = self.pick(*only.get(dtype, words))
        if dtype in MOVED:
            raise Unjudged
        if word == "any" and dtype != "bool":
            word, v = self.pick("any", "all"), f"({v} > {self.pick(0, 3)})"
        if word == "prod":
            v = f"({v} | 1)" if dtype in INTEGERS else f"(dl.sign({v} * 2 + 1))"
        axis = self.axis if word.startswith("arg") else self.some_axes
        how = f", axis={axis(v)}" if self.maybe(0.85) else ""
        how += ", ddof=1" * (word == "var" and self.maybe(0.3))
        text = f"dl.{word}({v}{how}, keepdims={keepdims or self.flag()})"
        if word.startswith("arg") and (keepdims or self.maybe(0.5)):
            return f"{text}.astype(dl.int32)"
        return f"dl.floor({text} * 3 + 0.3183)" if word in ("mean", "var") else text

    def chain(self, v, length):
        methods = self.rearrangements() + [self.reshape] * 2 + [self.join] * 2
        methods += [
            self.broadcast_to,
            self.as_strided,
            self.pad,
            self.pad,
            self.convert,
        ]
        methods += [self.combine] * 8 + [self.total] * 6
        for _ in range(length):
            v = self.attempt(methods, v)
            v = self.name(v) if len(v) > 50 or self.maybe(0.3) else v
        return v

    # Statements

    def assign(self, v, is_last=True):
        dtype = self.type_of(v)
        free = [o for o in outputs(self.dtype).items() if o[0] not in self.model.names]
        name, dtype = next(
            (each for each in free if each[1] == dtype), None
        ) or self.pick(*free)
        v = self.cast(v, dtype)
        if self.maybe(0.85):
            self.add(f"{name}.assign({v})")
            return name
        v = self.name(v)
        self.add(f"{name}.shape = {v}.shape")
        if is_last and self.maybe(0.6):
            axis = self.axis(v)
            for cut in self.pick(("0, None, 2", "1, None, 2"), ("2, None", "None, 2")):
                target, part = (f"dl.slice_axis({a}, {axis}, {cut})" for a in (name, v))
                self.add(f"{target}[...] = {self.twin(part)}")
        else:
            self.add(f"{self.pick(name, f'dl.flip({name})')}[...] = {v}")
        return name

    def update(self, tensor):
        """A store through views, of what may come from the same tensor."""
        target = self.pick(*[tensor] * 5, f"{tensor}.reshape(-1)")
        for _ in range(self.pick(0, 1, 1, 1, 2, 2)):
            target = self.attempt(self.rearrangements(), target)
        if self.maybe(0.3):
            axis, whole = self.axis(target), target
            cuts = self.pick(
                ("1, None", "None, -1"),
                ("1, None, 2", "None, -1, 2"),
                ("None, 2", "-2, None"),
            )
            cuts = cuts[:: self.pick(1, -1)]
            target, v = (f"dl.slice_axis({whole}, {axis}, {cut})" for cut in cuts)
            v = self.combine(v) if self.maybe(0.5) else v
        else:
            v = self.pick(self.number, self.twin, self.partner, self.partner)(target)
        dtype = self.type_of(tensor)
        signs = ["="] * 3 + ["^=" if dtype == "bool" else "+="] * (dtype not in MOVED)
        indexed = target.endswith("]") and "split" not in target
        self.add(f"{target}{'' if indexed else '[...]'} {self.pick(*signs)} {v}")

    def interleave(self):
        """Statements that share operands and views, and so are likely to be fused."""
        z, x = self.any_tensor("z"), self.tensor(lambda _, m: m.value("z").shape)
        views = ["", "", "[:1]", "[1:]", "[-1:]", "[::-1]", "[..., ::2]", "[..., 1::2]"]
        views = self.chance.sample(views, self.pick(1, 2))
        for _ in range(self.pick(2, 3, 3, 4)):
            view = self.pick(*views)
            a, b = (self.pick(z, x) + each for each in (view, self.pick(view, *views)))
            if self.dtype not in MOVED and self.maybe(0.25):
                b = self.cast(self.total(b, "True"), self.dtype)
            sign = "^" if self.dtype == "bool" else "+"
            v = a if self.dtype in MOVED else self.pick(b, *[f"({a} {sign} {b})"] * 2)
            if self.maybe(0.3):
                self.assign(v)
            else:
                self.add(f"z{view or '[...]'} = {v}")

    def normalise(self, v):
        total = self.cast(self.total(v, "True"), self.type_of(v))
        return f"({v} {'^' if self.type_of(v) == 'bool' else '-'} {total})"

    def reduce_in_turn(self):
        """Each reduction needs the one before."""
        v = self.name(self.chain(self.any_tensor(), self.pick(0, 0, 1)))
        for _ in range(self.pick(2, 2, 2, 3)):
            v = self.name(self.attempt([self.normalise, self.total], v))
        self.assign(v)

    def update_in_place(self):
        v = self.any_tensor("z")
        old = self.name(self.chain(v, self.pick(1, 2))) if self.maybe(0.4) else None
        for _ in range(self.pick(1, 1, 2, 3)):
            self.attempt([self.update], v)
        if old or self.maybe(0.2):
            self.assign(self.chain(old or v, self.pick(0, 1)))

    def compute(self):
        v = self.any_tensor()
        if self.maybe(0.1):
            v = self.pick(self.filled, self.positions, self.reinterpret)(v)
        v = self.chain(v, self.pick(1, 1, 2, 2, 2, 3, 3, 4, 5))
        updates, goes_on = self.pick(0, 0, 0, 0, 0, 1, 2), self.maybe(0.2)
        y = self.assign(v, is_last=not (updates or goes_on))
        for _ in range(updates):
            self.attempt([self.update], y)
        if goes_on:
            self.assign(self.chain(self.pick(y, "x0", *self.named), self.pick(0, 1, 2)))


def is_stored_to(text):
    names = compile(text, "", "eval").co_names
    return not {"z", "y", "u", "p", "m", "f"}.isdisjoint(names)


def as_tuple(items):
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def _divisor(chance, size):
    return chance.choice([n for n in range(1, 70) if size % n == 0])


def array_program(number):
    dtype = DTYPES[number // FAMILY % len(DTYPES)]
    chance = random.Random(f"arrays {number}")
    longest = chance.choice(_LENGTHS)
    styles = [Writer.interleave, *[Writer.update_in_place] * 2, *[Writer.compute] * 5]
    style = chance.choice(styles + [Writer.reduce_in_turn] * 2 * (dtype not in MOVED))
    longest += 80 * (style is Writer.reduce_in_turn)
    while True:
        writer = Writer(dtype, chance)
        try:
            style(writer)
        except FAILURES:
            continue
        program = Program(number, dtype, writer.steps)
        if len("".join(program.lines)) <= longest:
            return program
