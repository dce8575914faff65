"""The body of a random program: its parameters, statements and calls."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from model_language import HostInt
from model_values import DTYPES, size_of
from random_expressions import Expressions, Form, random_integer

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


class Program:
    """`lines` is the body of an entry, and `parameters` has its annotations by name.

    A subclass says how operands lie: `_place` makes one, and `_sizes` picks the sizes
    of one call. A program that `is_carrying` a name between turns must not compile.
    """

    extents = ("tile",)
    groups = False
    may_misfit = True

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
        self.is_carrying = False
        self._may_carry = chance.random() < 0.1 and self._style != "bare"
        self._has_second_views = chance.random() < 0.2
        self._has_twins = chance.random() < 0.2
        self._twins = None  # an input and a target that calls like to make one array
        self._guests = []  # operands that may be read before and after a store to them
        self._has_misfit = self.may_misfit and chance.random() < 0.25
        self._misfit = None  # an operand whose shape a call may get wrong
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

    def wide_attribute(self, letter):
        def draw(chance):
            size = chance.choice([9, 9, 2**31, 2**32, 2**62, 2**63])
            number = chance.choice([-1, 1]) * size + chance.randint(-1, 1)
            return HostInt(min(max(number, -(2**63)), 2**63 - 1))

        return self._int_attribute(f"wide_{letter}", draw)

    def _operand(self, role, dtype, form):
        prefix = f"{role.lower()}_{dtype}_"
        name = prefix + str(sum(each.startswith(prefix) for each in self.parameters))
        self.parameters[name] = f"dl.{role}[dl.{dtype}]"
        placed = self._place(name, role, dtype, form)
        self.operands.append(Operand(name, role, dtype, form, *placed))
        return self.operands[-1]

    def _second_view(self, operand):
        """The same bytes by another way, perhaps as another dtype."""
        view, _, index = operand.access.partition("[")
        dtype, size = operand.dtype, size_of(operand.dtype)
        others = [d for d in DTYPES if size_of(d) == size and d not in (dtype, "bool")]
        ways = self._same_elements(view)
        if others and dtype != "bool" and self.random.random() < 1 / (1 + len(ways)):
            near = [each for each in others if each in self.dtypes]
            dtype = self.random.choice(near or others)
            ways = [f"{view}.view(dl.{dtype})"]
        access = f"{self.random.choice(ways or [view])}[{index}"
        self._guests.append(operand._replace(dtype=dtype, access=access))
        return self._guests[-1]

    # The body

    def name_above(self, text):
        """Names a number of the host, above the loop."""
        name = f"s{next(self._names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def carries(self):
        """Whether the caller is to write an assignment that the next turn reads."""
        is_next = self._may_carry and not self.is_carrying
        self.is_carrying |= is_next
        return is_next

    def load(self, dtype, form, fresh=False):
        like = [
            each
            for each in self.operands + self._guests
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
        if self._has_second_views:
            role = chance.choice(["InOut", "InOut", "Out"])
            first = self._operand(role, chance.choice(self.dtypes), Form("tile"))
            targets += [first, self._second_view(first)][: chance.choice([1, 1, 2])]
            chance.shuffle(targets)
        if self._has_twins:
            roles, dtype = ("In", chance.choice(["InOut", "Out"]), "Out"), self.dtypes[
                0
            ]
            twin, first, last = (self._operand(r, dtype, Form("tile")) for r in roles)
            self._twins = twin.name, first.name
            self._guests.append(twin)
            targets = [first, *targets, last]
        body = self._loop(targets)
        if chance.random() < 0.06 and not self._is_crowded:
            other = self._loop(targets)
            body = [f"if {self.flag()}:", *indented(body), "else:", *indented(other)]
        elif chance.random() < 0.15 and self.is_routine and self._style != "bare":
            body += self._loop(targets)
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
            if target.form == Form("tile"):
                text = self._with_guests(target, text)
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

    def _with_guests(self, target, text):
        """Lets a result depend on operands that chance alone would seldom bring in."""
        guests = [
            v for v in self._guests if v.role != "Out" and self.random.random() < 0.5
        ]
        if self._has_misfit:
            dtype = self.random.choice(self.dtypes)
            self._misfit = self._misfit or self._operand("In", dtype, target.form)
            guests.append(self._misfit)
        for guest in guests:
            size = size_of(guest.dtype)
            bits = f"{self._read(guest)}.view(dl.int{8 * size})"
            condition = f"({bits} > 0)"
            other = self.load(target.dtype, target.form, fresh=True)
            text = f"dl.where({condition}, {text}, {other})"
        return text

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
            if source.role != "Out"
            and source.layout is not None
            and (source.dtype, source.layout) == (other.dtype, other.layout)
        ]
        written = [pair for pair in pairs if not pair[1].startswith("in_")]
        if self._twins in pairs and chance.random() < 0.5:
            return attributes, shapes, self._twins
        shares = pairs and chance.random() < 0.3
        return attributes, shapes, chance.choice(written or pairs) if shares else None

    def draw_misfit(self, chance, shapes):
        """An input, and a shape of its size that NumPy would not pair with the rest."""
        if self._misfit is None or self._misfit.layout is None:
            return None
        shape = shapes[self._misfit.name]
        *leading, last = shape or (1,)
        orders = [chance.sample(shape, len(shape)), [*leading[::-1], last]]
        wrong = tuple(chance.choice([*orders, [math.prod(shape)]]))
        try:
            is_wrong = math.prod(np.broadcast_shapes(wrong, shape)) != math.prod(shape)
        except ValueError:
            is_wrong = 0 not in shape
        return (self._misfit.name, wrong) if is_wrong else None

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


def indented(lines):
    return [f"    {line}" for line in lines]
