"""uint32, int64 and uint64: each expression gives what NumPy gives for its text."""

import itertools
import re

import numpy as np
import pytest
from lowering_support import compile_file, load_text, operator, save

import dslc
from support import A2
from support.data import assert_same_bits, random_bits
from support.operators import shrunk

LONGS = ("int64", "uint32", "uint64")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", *LONGS)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Expressions:
    """One operator that stores each expression to an output of its own.

    `results` has the expressions of each result type; `T` is the inputs' type.
    """

    def __init__(self, folder, soc, dtypes, parameters, results):
        self.texts = [text for texts in results.values() for text in texts]
        types = [kind for kind, texts in results.items() for _ in texts]
        outputs = [f"y{at}: dl.Out[{kind}]" for at, kind in enumerate(types)]
        body = "\n".join(f"y{at}.assign({text})" for at, text in enumerate(self.texts))
        if "b:" in parameters:  # no kernels for broadcasting, which take long to build
            body = f"dl.require(a.shape == b.shape)\n{body}"
        choices = ", ".join(f"dl.{dtype}" for dtype in dtypes)
        header = f'T = TypeVar("T", {choices})' if dtypes[1:] else f"T = {choices}"
        source = operator(body, ", ".join([*outputs, parameters]))
        self.op = load_text(folder, f"{header}\n{source}", soc)

    def check(self, *, small=False, **arguments):
        op = shrunk(self.op, 3, 40960) if small else self.op
        names = {"dl": np, "T": arguments["a"].dtype.type, **arguments}
        for text, actual in zip(self.texts, op(**arguments), strict=True):
            in_numpy = re.sub(r"(dl\.(sum|prod)\(\w+)", r"\1, dtype=T", text)
            in_numpy = in_numpy.replace(", wrap=True", "")
            try:
                assert_same_bits(actual, np.asarray(eval(in_numpy, names)))
            except AssertionError as failure:
                numbers = {k: getattr(v, "shape", v) for k, v in arguments.items()}
                raise AssertionError(f"`{text}` with {numbers}: {failure}") from None


def edges(dtype):
    """Around the ends, and wherever a digit, a word or a float32 runs out."""
    info = np.iinfo(dtype)
    marks = (0, 3, 2**16, 2**24, 2**31, 2**32, 2**33, 2**53, 2**62, 2**63, 2**64)
    near = itertools.product((1, -1), (*marks, 2**32 + 2**31), (-1, 0, 1))
    values = {sign * mark + step for sign, mark, step in near}
    return np.array(sorted(v for v in values if info.min <= v <= info.max), dtype)


def of_every_size(shape, dtype, seed=0):
    shifts = random_bits(shape, dtype, seed + 100) & (np.iinfo(dtype).bits - 1)
    return random_bits(shape, dtype, seed) >> shifts


def pairs(dtype, count=3000):
    """All pairs of edges, random ones, near ties, and near multiples."""
    first, second = (each.ravel() for each in np.meshgrid(edges(dtype), edges(dtype)))
    a, b, c = (of_every_size(count, dtype, seed) for seed in range(3))
    full, nudge = random_bits(count, dtype, 3), (a % 3 - 1).astype(dtype)
    return (
        np.concatenate([first, a, full, full, full // b * b + nudge]),
        np.concatenate([second, b, c, full ^ c, b]),
    )


def scalars(dtype):
    """Of those that the host's int64 holds."""
    info = np.iinfo(dtype)
    wanted = (-(2**63), -(2**32), -7, 0, 5, 2**31, 2**32 - 1, 3 << 40, 2**63 - 1)
    return [number for number in wanted if info.min <= number <= info.max]


ELEMENTWISE = {
    "T": (
        *("a + b", "a - b", "a * b", "a // b", "a % b", "-a", "dl.abs(a)", "a ^ ~b"),
        *("dl.maximum(a, b)", "dl.minimum(a, k)", "a << n", "a >> n", "k - a"),
        *("(a - k) * k", "(a + b | k) & ~(a - b)", "dl.where(a < k, k, a + 1)"),
        *("a * 3000000001 - 4000000000", "(a >> 7) + (b << 31)", "dl.sign(a)"),
        "a // 1024 + b % 65536",
        "a + (T(5000) >> n)",
        "dl.fmod(a, k)",
    ),
    "dl.bool": ("a < b", "a <= k", "a + 1 > b", "a - b >= 0", "a == b", "a != k"),
}


def test_elementwise_operations(tmp_path, soc):
    parameters = "a: dl.In[T], b: dl.In[T], k: int, n: int"
    subject = Expressions(tmp_path, soc, LONGS, parameters, ELEMENTWISE)
    for dtype in LONGS:
        a, b = pairs(dtype)
        subject.check(a=a, b=b, k=12345, n=9)
        counts = [n for n in (0, 1, 31, 32, 33, 63) if n < np.iinfo(dtype).bits]
        for k, n in zip(scalars(dtype), itertools.cycle(counts)):
            subject.check(a=edges(dtype), b=edges(dtype)[::-1], k=k, n=n)
    with pytest.raises(dslc.ArgumentError, match="uint64"):
        subject.op(a=a, b=b, k=-1, n=0)


REDUCTIONS = {
    "T": (
        "dl.sum(a, axis=dim)",
        "dl.prod(odd, axis=dim)",
        "dl.max(a, axis=dim)",
        "dl.min(a, axis=dim)",
    ),
    "dl.int64": ("dl.argmax(a, axis=dim) * 3000000000",),
    "dl.bool": ("dl.all(a, axis=dim)",),
}
SHAPES = [(1,), (3, 7), (1, 9001), (3001, 2), (70, 130), (2, 3, 5, 7), (3, 900, 3)]


@pytest.mark.parametrize(
    ("dtype", "soc"), [("int64", A2), ("uint64", "Ascend950"), ("uint32", A2)]
)
def test_reductions(tmp_path, soc, dtype):
    parameters = "a: dl.In[T], odd: dl.In[T], dim: int"
    subject = Expressions(tmp_path, soc, [dtype], parameters, REDUCTIONS)
    for seed, shape in enumerate(SHAPES):
        anything = random_bits(shape, dtype, seed)
        ties = np.random.default_rng(seed).choice(edges(dtype), shape)
        for dim, small in itertools.product(range(len(shape)), (False, True)):
            a = ties if small else anything
            subject.check(a=a, odd=anything | 1, dim=dim, small=small)


def test_integers_wrap_when_asked(tmp_path, soc):
    casts = {f"dl.{each}": (f"a.astype(dl.{each}, wrap=True)",) for each in INTEGERS}
    subject = Expressions(tmp_path, soc, INTEGERS, "a: dl.In[T]", casts)
    for dtype in INTEGERS:
        subject.check(a=np.append(edges(dtype), of_every_size(500, dtype)))


def test_positions_and_totals_take_part_in_arithmetic(tmp_path):
    results = {
        "T": (
            "dl.arange(a.size).reshape(a.shape) * k // 7 + a",
            "a - dl.max(a, axis=-1, keepdims=True)",
            "dl.argmin(a) * k + dl.sum(a)",
        ),
        "dl.float64": ("dl.min(a, axis=0).astype(dl.float64)",),
    }
    subject = Expressions(tmp_path, A2, ["int64"], "a: dl.In[T], k: int", results)
    for shape in ((5, 9), (3, 5001)):
        subject.check(a=random_bits(shape, "int64"), k=-(3 << 45) - 1)


def test_a_chain_is_split_once_and_joined_once(tmp_path):
    body = "y.assign(dl.maximum(x * x + x, 5) >> 3)"
    path = save(tmp_path, operator(body, "x: dl.In[dl.int64], y: dl.Out[dl.int64]"))
    program = compile_file(path)
    text = program.files[program.kernel_file]
    assert (text.count("dslc::GatherMask("), text.count(".Interleave(")) == (2, 1)


def test_an_input_whose_words_all_fall_away(tmp_path):
    body = "y.assign((a.astype(dl.int64) | b << 32).astype(dl.int32, wrap=True))"
    parameters = "a: dl.In[dl.int32], b: dl.In[dl.int64], y: dl.Out[dl.int32]"
    op = load_text(tmp_path, operator(body, parameters))
    a = random_bits((7, 3001), "int32")
    for shape in (a.shape, (7, 1)):
        assert_same_bits(op(a, random_bits(shape, "int64")), a)
