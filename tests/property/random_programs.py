"""Makes a random program from its number: a loop, its operands, and ways to call it."""

import itertools
import math
import random
from typing import NamedTuple

import numpy as np
from model_values import DTYPES, FLOATS, PARTS
from random_expressions import Expressions, Form, random_integer

FAMILY = 8  # consecutive programs have the same dtypes, so that they can share a build
_MOST_ELEMENTS = 12_000
_COMMON_DTYPES = (*DTYPES, *FLOATS, *FLOATS, "int32", "int8", "bool")
_REALS = (0.0, -0.0, 1.0, -1.5, 0.1, 3.3, 1e-6, 7e4, math.inf, math.nan)


class Operand(NamedTuple):
    """A tensor parameter. `access` indexes it in the loop; `shape` maps a call's sizes
    to its shape. Operands of one `layout` may be given the same array."""

    name: str
    role: str
    dtype: str
    form: Form
    access: str
    shape: object
    layout: object


def random_program(number):
    family = random.Random(f"family {number // FAMILY}")
    dtypes = tuple(dict.fromkeys(family.sample(_COMMON_DTYPES, 3)))
    is_routine = family.random() < 0.25
    chance = random.Random(number)
    kinds = [Vectors] if is_routine else [Broadcast] * 4 + [Rows] * 4 + [Vectors]
    return chance.choice(kinds)(number, chance, dtypes, is_routine)


def random_length(chance, most):
    """Often near a block, a repeat or a batch of repeats."""
    edge = chance.choice([8, 16, 32, 64, 128, 256, 512, 2048, 4096])
    spread = int(most ** chance.random())
    lengths = [edge + chance.randint(-1, 1), spread, chance.randint(1, most)]
    return max(min(chance.choice(lengths), most), 1)


class Program:
    """`lines` is the body of an entry, and `parameters` has its annotations by name.

    A subclass says how operands lie: `_place` makes one, and `_sizes` picks the sizes
    of one call.
    """

    extents = ("tile",)
    groups = False

    def __init__(self, number, chance, dtypes, is_routine):
        self.number, self.random = number, chance
        self.dtypes, self.is_routine = dtypes, is_routine
        self.needs_950 = chance.random() < (0.5 if "int64" in dtypes else 0.03)
        self.needs_elements = False
        self.parameters, self.operands, self.lines = {}, [], []
        self._attributes = {}
        self._names = itertools.count()
        self._is_crowded = chance.random() < 0.08
        self._style = chance.choice(["short", "short", "short", "staged", "bare"])
        self._launches = 1
        self._start()
        self._write()

    # Parameters

    def _attribute(self, name, in_operator, in_routine, draw):
        self.parameters[name] = in_routine if self.is_routine else in_operator
        self._attributes[name] = draw
        return name

    def _int_attribute(self, name, draw):
        return self._attribute(name, "int", "dl.int64", draw)

    def flag(self):
        name = self._attribute("flag", "bool", "dl.int32", lambda r: r.random() < 0.5)
        return f"({name} != 0)" if self.is_routine else name

    def real_attribute(self):
        def draw(chance):
            number = chance.choice([chance.choice(_REALS), chance.gauss(0, 2)])
            return float(np.float32(number)) if self.is_routine else number

        name = self.random.choice(["alpha", "beta"])
        by_pointer = "dl.HostPtr[dl.float32]" if name == "alpha" else "dl.float32"
        return self._attribute(name, "float", by_pointer, draw)

    def complex_attribute(self):
        if not self.is_routine:
            return f"complex({self.real_attribute()}, {self.real_attribute()})"
        return self._attribute(
            "zeta",
            None,
            "dl.HostPtr[dl.complex64]",
            lambda r: complex(r.randint(-99, 99) / 8, r.randint(-9, 9)),
        )

    def integer_attribute(self, dtype):
        return self._int_attribute(f"k_{dtype}", lambda r: random_integer(r, dtype))

    def shift_attribute(self):
        return self._int_attribute("shift", lambda r: r.randrange(8))

    def _operand(self, role, dtype, form):
        prefix = f"{role.lower()}_{dtype}_"
        name = prefix + str(sum(each.startswith(prefix) for each in self.parameters))
        self.parameters[name] = f"dl.{role}[dl.{dtype}]"
        placed = self._place(name, role, dtype, form)
        self.operands.append(Operand(name, role, dtype, form, *placed))
        return self.operands[-1]

    # The body

    def load(self, dtype, form, fresh=False):
        like = [
            each
            for each in self.operands
            if each.role != "Out" and (each.dtype, each.form) == (dtype, form)
        ]
        if like and not fresh and self.random.random() < 1 - 0.6 ** len(like):
            return self._read(self.random.choice(like))
        return self._read(self._operand("In", dtype, form))

    def _read(self, operand):
        if self._style != "staged":
            return self._reference(operand)
        if operand not in self._loaded:
            queue = self._loaded[operand] = self._queue(operand.dtype)
            self._copy_in.append(f"{queue}[:] = {operand.access}")
        return self._loaded[operand]

    def _reference(self, operand):
        """`+` loads a tensor, whose `.view` would otherwise be one of GM."""
        is_view = self._index not in operand.access and "[:]" not in operand.access
        return (
            f"(+{operand.access.removesuffix('[...]')})" if is_view else operand.access
        )

    def _queue(self, dtype):
        name, buffers = f"q{next(self._names)}", self.random.choice([1, 2, 2, 2, 3, 4])
        self._queues.append(f"{name} = dl.queue(dl.{dtype}, buffers={buffers})")
        return name

    def name_value(self, text, dtype, lines):
        if self._style == "staged" and self.random.random() < 0.3:
            name = self._queue(dtype)
            lines.append(f"{name}[:] = {text}")
        else:
            name = f"v{next(self._names)}"
            lines.append(f"{name} = {text}")
        return name

    def _write(self):
        chance = self.random
        count = (
            chance.randint(5, 9) if self._is_crowded else chance.choice([1, 1, 2, 3])
        )
        targets = [self._target() for _ in range(count)]
        body = self._loop(targets)
        if chance.random() < 0.06 and not self._is_crowded:
            other = self._loop(targets)
            body = [f"if {self.flag()}:", *indented(body), "else:", *indented(other)]
        elif chance.random() < 0.15 and self.is_routine and self._style != "bare":
            body += self._loop(targets)
            self._launches = 2
        self.lines += body

    def _target(self):
        chance = self.random
        extent = "row" if "row" in self.extents and chance.random() < 0.45 else "tile"
        multiple = chance.choice([1, 1, 2, 4]) if self.groups else 1
        role = "InOut" if chance.random() < 0.2 else "Out"
        return self._operand(role, chance.choice(self.dtypes), Form(extent, multiple))

    def _loop(self, targets):
        self._loaded, self._queues, self._copy_in = {}, [], []
        compute, copy_out, stored = [], [], {}
        expressions = Expressions(self, compute)
        for target in targets:
            text = self._result(expressions, target, stored)
            if self._style != "staged":
                compute.append(f"{target.access} = {text}")
                continue
            if text not in self._loaded.values():
                queue = self._queue(target.dtype)
                compute.append(f"{queue}[:] = {text}")
                text = queue
            copy_out.append(f"{target.access} = {text}")
        if self._style == "bare":
            return compute
        if self._style == "staged":
            stages = {
                "copy_in": self._copy_in,
                "compute": compute,
                "copy_out": copy_out,
            }
            compute = [
                line
                for stage, lines in stages.items()
                if lines
                for line in (f"with dl.{stage}:", *indented(lines))
            ]
        return [
            *self._queues,
            f"for {self._index} in {self._over}:",
            *indented(compute),
        ]

    def _result(self, expressions, target, stored):
        dtype, form, chance = target.dtype, target.form, self.random.random()
        if chance < 0.04 and self._takes(target, None):
            number = expressions.number(dtype)
            return self.random.choice([number, f"dl.{dtype}({number})"])
        if chance < 0.3 and (dtype, form) in stored:
            return stored[dtype, form]
        if chance > 0.9 and form == Form("tile"):
            extent = self.random.choice(self.extents)
            form = Form(extent) if self._takes(target, extent) else form
        if self.random.random() < (0.3 if self._is_crowded else 0.08):
            return self.load(dtype, form, fresh=self._is_crowded)
        depth = 1 if self._is_crowded else self.random.choice([1, 2, 2, 3, 3, 4])
        text = expressions.value(dtype, form, depth)
        if self._is_crowded:
            condition = expressions.value("bool", form, 0)
            text = f"dl.where({condition}, {text}, {self.load(dtype, form, True)})"
        stored[dtype, target.form] = self.name_value(text, dtype, expressions.lines)
        return stored[dtype, target.form]

    def _takes(self, target, extent):
        """Whether a value of another extent, or a number, is spread over `target`."""
        return True

    # Calls

    def draw(self, chance):
        """One call's attributes, its inputs' shapes, and the operands that are one."""
        attributes = {name: draw(chance) for name, draw in self._attributes.items()}
        sizes = self._sizes(chance, attributes)
        made = [o for o in self.operands if self.is_routine or o.role != "Out"]
        shapes = {each.name: each.shape(sizes, chance) for each in made}
        pairs = [
            (source.name, other.name)
            for source, other in itertools.permutations(self.operands, 2)
            if source.role == "In"
            and source.layout is not None
            and (source.dtype, source.layout) == (other.dtype, other.layout)
        ]
        shares = pairs and self._launches == 1 and chance.random() < 0.3
        return attributes, shapes, chance.choice(pairs) if shares else None

    def _is_empty(self, chance):
        return chance.random() < 0.06 and not self.needs_elements

    def _reduces_or_not(self):
        """Chooses between a loop over tiles and one with reductions over everything."""
        is_whole = self.random.random() < 0.35
        self._index = "each" if is_whole else "tile"
        self.extents += ("row",) * is_whole
        return is_whole

    def _at(self, view):
        return f"{view}[{'...' if self._style == 'bare' else self._index}]"

    def _tiles(self, view):
        align = self.random.choice(["", "", "", "", ", align=128", ", align=3"])
        return f"dl.tiles({view}{align})"


class Broadcast(Program):
    """An operator whose inputs broadcast, up to rank 8."""

    def _start(self):
        self.extents = ("tile", "shared")
        is_whole = self._reduces_or_not()
        first = self._operand("In", self.random.choice(self.dtypes), Form("tile")).name
        self._over = f"dl.whole({first})" if is_whole else self._tiles(first)

    def _place(self, name, role, dtype, form):
        if form.extent == "row":
            return f"{name}[()]", lambda shape, chance: (), None
        if form.extent == "shared":
            return self._at(name), _some_axes, None
        return self._at(name), lambda shape, chance: shape, "whole"

    def _sizes(self, chance, attributes):
        rank = chance.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 8, 8])
        shape = [chance.choice([1, 2, 2, 3, 3, 5]) for _ in range(rank)]
        for axis in chance.sample(range(rank), min(rank, 2)):
            room = _MOST_ELEMENTS * shape[axis] // math.prod(shape)
            shape[axis] = random_length(chance, max(room, 1))
        if rank and self._is_empty(chance):
            shape[chance.randrange(rank)] = 0
        return tuple(shape)


class Vectors(Program):
    """Strided views, slices and groups of `n` indices, in a routine or an operator."""

    def _start(self):
        self._int_attribute("n", lambda chance: 0)
        is_whole = self._reduces_or_not()
        self.groups = not is_whole and self.random.random() < 0.4
        self._strides = self.random.choice([0, 0.6, 1] if self.groups else [0.6, 1, 1])
        if self.groups and self._style == "bare":
            self._style = "short"
        first = self._operand("In", self.random.choice(self.dtypes), Form("tile"))
        view = first.access.rpartition("[")[0]
        self._over = f"dl.whole({view})" if is_whole else self._tiles(view)

    def _place(self, name, role, dtype, form):
        chance, count = self.random, f"n * {form.multiple}"
        if form.extent == "row":
            view, length = f"{name}[{chance.randint(0, 2)}]", "3"
            view += "[()]" * (not self.is_routine)
        elif form.multiple == 1 and chance.random() < self._strides:
            increment = chance.choice([-1, 1, 2, -3, 40, *[None] * 12])
            increment = increment or self._int_attribute(
                f"inc{chance.randrange(3)}", self._increment
            )
            view = f"dl.strided({name}, n, {increment})"
            length = f"max(1 + (n - 1) * abs({increment}), 0)"
        else:
            start = chance.choice([0, 0, 1, 5, self._int_attribute("start", _small)])
            view, length = (
                f"{name}[{start} : {start} + {count}]",
                f"{start} + {count} + 2",
            )
            if dtype in PARTS and chance.random() < 0.3:
                view = f"{name}.view(dl.{PARTS[dtype]})[: 2 * {count}].view(dl.{dtype})"
            view += f".reshape(-1, {form.multiple})" * (form.multiple > 1)
        if role == "Out" and not self.is_routine:
            self.lines.append(f"{name}.shape = ({length},)")
        layout = view.replace(name, ""), length
        if form.extent == "tile":
            self.lines.append(f"{name}s = {view}")
            view = self._at(f"{name}s")
        return (
            view,
            lambda sizes, chance: (eval(length, {}, sizes),),
            layout if form.extent == "tile" else None,
        )

    def _takes(self, target, extent):
        return extent != "row"

    @staticmethod
    def _increment(chance):
        size = chance.choice([1, 1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 70])
        return size * chance.choice([1, 1, -1])

    def _sizes(self, chance, attributes):
        most = _MOST_ELEMENTS // (4 if self.groups else 2)
        attributes["n"] = 0 if self._is_empty(chance) else random_length(chance, most)
        return attributes


class Rows(Program):
    """An operator that loops over `dl.rows`."""

    extents = ("tile", "row", "row", "shared")

    def _start(self):
        self._index, self._first = "row", None
        self._broadcasts = self.number % 3 == 0
        self._style = self._style.replace("bare", "short")
        self._first = self._operand("In", self.dtypes[0], Form("tile")).name
        self._over = f"dl.rows({self._first})"

    def _place(self, name, role, dtype, form):
        chance, first = self.random, self._first
        if form.extent == "shared" and self._broadcasts:
            return f"{name}[row]", _some_axes, None
        if form.extent == "shared":
            return f"{name}[:]", lambda shape, chance: shape[-1:], None
        if form.extent == "row":
            if role == "Out":
                self.lines.append(f"{name}.shape = {first}.shape[:-1]")
            return f"{name}[row, 0]", lambda shape, chance: (*shape[:-1], 1), None
        if first is None or chance.random() < 0.75:
            if role == "Out":
                self.lines.append(f"{name}.shape = {first}.shape")
            return f"{name}[row]", lambda shape, chance: shape, "whole"
        start, spare = chance.choice([0, 1, 8, 11]), chance.choice([0, 3, 32])
        stop = f"{first}.shape[-1] + {start}"
        if role == "Out":
            self.lines.append(f"{name}.shape = (*{first}.shape[:-1], {stop} + {spare})")
        return (
            f"{name}[row, {start} : {stop}]",
            lambda shape, chance: (*shape[:-1], shape[-1] + start + spare),
            None,
        )

    def _sizes(self, chance, attributes):
        columns = random_length(chance, chance.choice([20, 300, _MOST_ELEMENTS]))
        rows = random_length(chance, max(min(_MOST_ELEMENTS // columns, 2100), 3))
        if self._is_empty(chance):
            columns = 0
        rows = 0 if chance.random() < 0.03 else rows
        leading = chance.choice([(rows,), (rows,), (rows,), (2, rows // 2 + 1), ()])
        return (*leading, columns)


def _some_axes(shape, chance):
    """A shape that broadcasts to `shape`."""
    if chance.random() < 0.15:
        return shape
    kept = shape[chance.choice([0, 0, chance.randint(0, len(shape))]) :]
    return tuple(chance.choice([1, extent]) for extent in kept)


def _small(chance):
    return chance.randrange(20)


def indented(lines):
    return [f"    {line}" for line in lines]
