"""Makes a random program from its number: a loop, its operands, and ways to call it."""

import math
import random

from model_values import DTYPES, FLOATS, PARTS
from random_bodies import Program
from random_expressions import Form

FAMILY = 8  # consecutive programs have the same dtypes, so that they can share a build
_MOST_ELEMENTS = 12_000
_COMMON_DTYPES = (*DTYPES, *FLOATS, *FLOATS, "int32", "int8", "bool")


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


class Broadcast(Program):
    """An operator whose inputs broadcast, up to rank 8."""

    def _start(self):
        self.extents = ("tile", "shared")
        is_whole = self._reduces_or_not()
        first = self._operand("In", self.random.choice(self.dtypes), Form("tile")).name
        self._over = f"dl.whole({first})" if is_whole else self._tiles(first)
        self._first = first

    def _place(self, name, role, dtype, form):
        if form.extent == "row":
            return f"{name}[()]", lambda shape, chance: (), None
        if form.extent == "shared":
            return self._at(name), _some_axes, None
        if role == "Out" and self._has_misfit:  # or its default shape refuses the call
            self.lines.append(f"{name}.shape = {self._first}.shape")
        return self._at(name), lambda shape, chance: shape, "whole"

    def _same_elements(self, view):
        return [f"{view}.reshape({view}.shape[:8])"]

    def _takes(self, target, extent):
        return extent != "row" or not self._has_misfit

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

    may_misfit = False

    def _start(self):
        self._int_attribute("n", lambda chance: 0)
        self._has_gaps = {}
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
            self._has_gaps[f"{name}s"] = "strided" in view
            self.lines.append(f"{name}s = {view}")
            view = self._at(f"{name}s")
        return (
            view,
            lambda sizes, chance: (eval(length, {}, sizes),),
            layout if form.extent == "tile" else None,
        )

    def _takes(self, target, extent):
        return extent != "row"

    def _same_elements(self, view):
        ways = [f"{view}[0:]", f"dl.strided({view}, n, 1)", f"{view}.reshape((n,))"]
        return [] if self._has_gaps[view] else ways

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

    def _same_elements(self, view):
        return [f"{view}[0:]", f"{view}.reshape({view}.shape[:8])"]

    def _sizes(self, chance, attributes):
        columns = random_length(chance, chance.choice([20, 300, _MOST_ELEMENTS]))
        rows = random_length(chance, max(min(_MOST_ELEMENTS // columns, 2100), 3))
        if self._is_empty(chance):
            columns = 0
        rows = 0 if chance.random() < 0.03 else rows
        leading = chance.choice([(rows,), (rows,), *[(2, rows // 2 + 1)] * 2, ()])
        return (*leading, columns)


def _some_axes(shape, chance):
    """A shape that broadcasts to `shape`."""
    if chance.random() < 0.15:
        return shape
    kept = shape[chance.choice([0, 0, chance.randint(0, len(shape))]) :]
    return tuple(chance.choice([1, extent]) for extent in kept)


def _small(chance):
    return chance.randrange(20)
