"""Makes random well-typed expressions, from the wanted type down to the loads."""

from typing import NamedTuple

import numpy as np
from model_values import DTYPES, FLOATS, HALVES, INTEGERS, MOVED_ONLY, PARTS, size_of

NUMBERS = (*FLOATS, *INTEGERS)
REAL_CONSTANTS = (
    *("0", "1", "-1", "2", "3", "0.5", "-0.25", "0.0", "-0.0", "0.1", "-2.7", "1e-3"),
    *("1e-7", "1e-40", "300", "65520.0", "3e38", "dl.inf", "-dl.inf", "dl.nan"),
    "1.0004882812509095",  # as a float32, halfway between two float16 values
)
_LIBRARY = ("tanh", "sigmoid", "expm1", "log1p", "erf", "erfc", "sin", "cos")
_MOST_MULTIPLE = 8


class Form(NamedTuple):
    """How many elements a value has: `multiple` for each index of its extent.

    The extent is `tile`, `row` (one a row, or one in all), or `shared` (by all rows, or
    by broadcasting).
    """

    extent: str
    multiple: int = 1


class Expressions:
    """Writes one loop body. `frame` provides its loads and attributes.

    `lines` receives the statements that name a value.
    """

    def __init__(self, frame, lines):
        self.frame, self.lines, self.random = frame, lines, frame.random
        self._named = {}

    def pick(self, *options):
        return self.random.choice(options)

    def value(self, dtype, form, depth):
        known = self._named.setdefault((dtype, form), [])
        if known and self.random.random() < 0.3:
            return self.random.choice(known)
        if depth <= 0:
            return self._leaf(dtype, form)
        text = None
        while text is None:
            makers, weights = zip(*self._makers(dtype, form), strict=True)
            text = self.random.choices(makers, weights)[0](dtype, form, depth - 1)
        if self.random.random() < 0.6:
            return text
        names = [name for name in known if name.startswith("v")]  # and no queues
        if names and self.random.random() < 0.3:
            return self._assign_again(self.pick(*names), text, dtype)
        is_sum = dtype in NUMBERS and self._computes(dtype)
        if is_sum and self.frame.carries():
            name = self.frame.name_above("0")
            self.lines.append(f"{name} = {name} + {text}")
            return name
        known.append(self.frame.name_value(text, dtype, self.lines))
        return known[-1]

    def _assign_again(self, name, text, dtype):
        updates = ("+=", "*=") * (dtype in NUMBERS and self._computes(dtype))
        self.lines.append(f"{name} {self.pick('=', *updates)} {text}")
        return name

    def _named_number(self):
        """A small integer, whose name is assigned above the loop and then again."""
        name = self.frame.name_above(self.pick("1", "2", self.frame.shift_attribute()))
        again = self.pick(f"{name} += 1", f"{name} = 2 * {name}")
        if self.frame.carries():
            name = self.pick(name, self.frame.shift_attribute())
            self.lines.append(f"{name} += 1")
        elif self.pick(0, 1):
            self.frame.lines.append(again)
        else:
            self.lines += [f"{name} = 3", again]
        return name

    def _host_integer(self):
        """A small integer, by way of one that may not fit 64 bits."""
        a, b = map(self.frame.wide_attribute, "ab")
        ways = (f"{a} * {b}", f"{a} + {b}", f"{a} - {b}", f"-{a}", f"{a} << 31")
        if self.random.random() < 0.2:
            return f"(int({self.frame.real_attribute()}) % 101)"
        return f"(({self.pick(*ways)}) % 101)"

    def number(self, dtype):
        """A constant, or something that the host computes from attributes."""
        frame, pick = self.frame, self.pick
        if dtype == "bool":
            return pick(lambda: "True", lambda: "False", frame.flag)()
        if dtype in NUMBERS and self.random.random() < 0.16:
            return pick(self._named_number, self._host_integer)()
        if dtype in PARTS and self.random.random() < 0.5:
            return pick(lambda: "complex(0.5, -3)", frame.complex_attribute)()
        if dtype in (*FLOATS, *PARTS, "float64"):
            if self.random.random() < 0.65 or dtype == "float64":
                return f"({pick(*REAL_CONSTANTS)})"
            return pick(
                frame.real_attribute,
                frame.real_attribute,
                lambda: f"(1 - {frame.real_attribute()} / 3)",
                lambda: f"({frame.real_attribute()} if {frame.flag()} else 2.5)",
                lambda: frame.integer_attribute("int8"),
            )()
        if self.random.random() < 0.3:
            return frame.integer_attribute(dtype)
        return f"({random_integer(self.random, dtype)})"

    def _other(self, dtype, form, depth):
        """A second operand, which may be a number or have fewer elements."""
        if self.random.random() < 0.3:
            is_typed = dtype in HALVES and self.pick(0, 1)
            return (
                f"dl.{dtype}({self.number(dtype)})" if is_typed else self.number(dtype)
            )
        if self.random.random() < 0.05:
            arms = f"{self.number(dtype)}, {self.number(dtype)}"
            if "complex(" not in arms:
                return f"dl.where({self.value('bool', form, 0)}, {arms})"
        return self._beside(dtype, form, depth)

    def _beside(self, dtype, form, depth):
        if form == Form("tile"):
            form = Form(self.pick("tile", *self.frame.extents))
        return self.value(dtype, form, self.random.randint(0, depth))

    def _pair(self, dtype, form, depth):
        pair = [self.value(dtype, form, depth), self._other(dtype, form, depth)]
        return self.random.sample(pair, 2)

    def _computes(self, dtype):
        return dtype not in MOVED_ONLY and (dtype != "int64" or self.frame.needs_950)

    def _some(self, dtypes):
        """One of these, and more often one that the program's tensors have."""
        near = [each for each in dtypes if each in self.frame.dtypes]
        return self.random.choice(near if near and self.pick(0, 1, 1) else dtypes)

    def _leaf(self, dtype, form):
        frame = self.frame
        if form.multiple > 1 and not (frame.groups and form.extent == "tile"):
            if size_of(dtype) * form.multiple > 8 or dtype == "bool":
                return self._converted(self._leaf("uint8", form), "uint8", dtype)
            size = size_of(dtype) * form.multiple
            source = self._some([each for each in DTYPES if size_of(each) == size])
            return f"{self._leaf(source, Form(form.extent))}.view(dl.{dtype})"
        source = dtype if dtype in frame.dtypes else self.pick(*frame.dtypes)
        return self._converted(frame.load(source, form), source, dtype)

    def _converted(self, text, source, dtype):
        if source == dtype:
            return text
        if source in MOVED_ONLY:
            bits = f"int{8 * size_of(source)}"
            return self._converted(f"{text}.view(dl.{bits})", bits, dtype)
        if dtype in MOVED_ONLY:
            bits = f"int{8 * size_of(dtype)}"
            return f"{self._converted(text, source, bits)}.view(dl.{dtype})"
        if source in PARTS and dtype not in (*PARTS, "bool"):
            part = f"dl.{self.pick('real', 'imag')}({text})"
            return self._converted(part, PARTS[source], dtype)
        return f"{text}.astype(dl.{dtype})"

    def _makers(self, dtype, form):
        makers = [(self._cast, 3), (self._where, 1.5), (self._view, 1)]
        makers += [(self._gather, 3 if self.frame.groups else 0.4)]
        if form == Form("row"):
            makers += [(self._reduction, 25)]
        if dtype in (*HALVES, "complex32"):
            makers += [(self._rounded, 8)]
        if dtype == "bool":
            makers += [(self._comparison, 10), (self._logic, 5), (self._predicate, 2)]
        elif dtype in PARTS:
            makers += [(self._complex, 12)]
        elif dtype in FLOATS:
            makers += [(self._arithmetic, 10), (self._real_function, 6)]
        elif self._computes(dtype):
            makers += [(self._arithmetic, 7), (self._integer_function, 8)]
        return makers

    def _cast(self, dtype, form, depth):
        source = self._some(DTYPES)
        make = self.value if dtype in (*PARTS, "bool") else self._unmixed
        return self._converted(make(source, form, depth), source, dtype)

    def _rounded(self, dtype, form, depth):
        """Explicit rounding to 16 bits, and a difference in which it shows."""
        text = self._binary("+*/", dtype, form, depth)
        cast = self.pick(*[f"{text}.astype(dl.{dtype})"] * 2, f"dl.{dtype}({text})")
        constant = f"dl.{dtype}({self.pick('0.1', '-2.7', self.number(dtype))})"
        return (
            f"({cast} - {self.value(dtype, form, 0) if self.pick(0, 1) else constant})"
        )

    def _unmixed(self, dtype, form, depth):
        """A value; if complex, with all of the form's elements in both of its parts."""
        text = self.value(dtype, form, depth)
        return f"({text} * {self._leaf(dtype, form)})" if dtype in PARTS else text

    def _where(self, dtype, form, depth):
        x, y = self._pair(dtype, form, depth)
        condition = self._beside("bool", form, depth) if self.pick(*range(8)) else None
        return f"dl.where({condition or self.frame.flag()}, {x}, {y})"

    def _view(self, dtype, form, depth):
        source = self._some(DTYPES)
        multiple, rest = divmod(form.multiple * size_of(dtype), size_of(source))
        if dtype == "bool" or rest or multiple > _MOST_MULTIPLE:
            return None
        viewed = self.value(source, Form(form.extent, multiple), depth)
        return f"{viewed}.view(dl.{dtype})"

    def _gather(self, dtype, form, depth):
        pattern = self.random.randint(1, 7)
        multiple = form.multiple * (2 if pattern < 3 else 4 if pattern < 7 else 1)
        if multiple > _MOST_MULTIPLE:
            return None
        source = self.value(dtype, Form(form.extent, multiple), depth)
        return f"dl.gather_mask({source}, {pattern})"

    def _reduction(self, dtype, form, depth):
        if dtype in (*MOVED_ONLY, "int64"):
            return None
        names = ["sum", "sum", "max", "min"]
        if dtype in (*FLOATS, *PARTS):
            names = ["mean", *names[: 2 if dtype in PARTS else 4]]
        elif dtype == "bool":
            names = ["any", "all", "max", "min"]
        name = self.random.choice(names)
        self.frame.needs_elements |= name in ("max", "min")
        return f"dl.{name}({self._unmixed(dtype, Form('tile'), depth)})"

    def _binary(self, operators, dtype, form, depth):
        operator, (x, y) = self.pick(*operators), self._pair(dtype, form, depth)
        return (
            f"dl.{operator}({x}, {y})"
            if operator.isalpha()
            else f"({x} {operator} {y})"
        )

    def _comparison(self, dtype, form, depth):
        source = self._some((*NUMBERS, *PARTS, "bool"))
        operators = ("==", "!=", *("<", "<=", ">", ">=") * (source in NUMBERS))
        if not self._computes(source):
            x = self.value(source, form, depth)
            return f"({x} {self.pick(*operators)} {self.pick(-7, 0, 2**31 - 2)})"
        return self._binary(operators, source, form, depth)

    def _logic(self, dtype, form, depth):
        if self.pick(0, 0, 0, 1):
            return f"(~{self.value(dtype, form, depth)})"
        return self._binary(("&", "|", "^", "maximum", "minimum"), dtype, form, depth)

    def _predicate(self, dtype, form, depth):
        if self.pick(0, 1):
            name = self.pick("isnan", "isinf", "isfinite", "signbit")
            return f"dl.{name}({self.value(self._some(FLOATS), form, depth)})"
        name = self.pick("and", "or", "xor", "not")
        operands = [
            self.value(self._some(NUMBERS), form, depth)
            for _ in range(1 + (name != "not"))
        ]
        return f"dl.logical_{name}({', '.join(operands)})"

    def _arithmetic(self, dtype, form, depth):
        operators = (*"++--**", "maximum", "minimum", *"//" * (dtype in FLOATS))
        return self._binary(operators, dtype, form, depth)

    def _either_function(self, x, dtype):
        return self.pick(
            lambda: f"(-{x})",
            lambda: f"dl.{self.pick('abs', 'abs', 'sign', 'square')}({x})",
            lambda: f"dl.{self.pick('floor', 'ceil', 'trunc', 'rint')}({x})",
            lambda: self.pick(
                lambda: f"({x} ** {self.pick(1, 2, 3)})",
                lambda: f"dl.clip({x}, {self.number(dtype)}, {self.number(dtype)})",
            )(),
        )()

    def _real_function(self, dtype, form, depth):
        chance = self.random.random()
        if chance < 0.08 and dtype != "bfloat16":
            pairs = self._unmixed(f"complex{16 * size_of(dtype)}", form, depth)
            return f"dl.{self.pick('real', 'imag', 'abs')}({pairs})"
        x = self.value(dtype, form, depth)
        if chance < 0.15:
            name = self.pick("copysign", "copysign", "hypot", "hypot", "pow")
            return f"dl.{name}({x}, {self._beside(dtype, form, 0)})"
        if chance < 0.21:
            return f"dl.{self.pick(*_LIBRARY)}({x})"
        if chance < 0.45:
            return f"dl.{self.pick('sqrt', 'exp', 'log', 'rsqrt', 'reciprocal')}({x})"
        return self._either_function(x, dtype)

    def _integer_function(self, dtype, form, depth):
        chance, bits = self.random.random(), 8 * size_of(dtype)
        if chance < 0.25:
            return self._binary("&|^", dtype, form, depth)
        if chance < 0.35 and dtype != "int64":
            return self._binary(("//", "%"), dtype, form, depth)
        x = self.value(dtype, form, depth)
        if chance < 0.42:
            return f"({x} {self.pick('//', '%')} {self.pick(1, 2, 8, 64)})"
        if chance < 0.62:
            count = self.random.randrange(bits) if self.pick(0, 1) else None
            count = self.frame.shift_attribute() if count is None else count
            return f"({x} {self.pick('<<', '>>')} {count})"
        return f"(~{x})" if chance < 0.7 else self._either_function(x, dtype)

    def _complex(self, dtype, form, depth):
        chance = self.random.random()
        if chance < 0.25:
            return f"dl.complex({', '.join(self._pair(PARTS[dtype], form, depth))})"
        if chance < 0.45:
            return self.pick("dl.conj({})", "(-{})").format(
                self.value(dtype, form, depth)
            )
        return self._binary("+-**+-*/", dtype, form, depth)


def random_integer(random, dtype):
    """Small, at an end of the type's range, or anywhere in it."""
    least, most = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
    small = random.randint(max(least, -9), 9)
    ends = random.choice([max(least, 1 - 2**63), most])
    return random.choice([small, small, ends, random.randint(least // 2, most)])
