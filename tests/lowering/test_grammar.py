"""The grammar takes a legal program however it is laid out, and in any script."""

import re

import black
import numpy as np
import pytest
from lowering_support import HERE, compile_file, load_text, save

from dslc.loading.modules import library_names
from dslc.lowering.syntax.parser import parser
from support import ROOT

PROGRAM = '''
WEIGHTS = [1_0.0e-1, .5, 2., 0x2, 0b1, 0o7]


@dl.function
def 多项式(значение, *, scale: float = -1.0):
    r"""Горнер, 霍纳法则, הורנר: \\d 'one' "two" */ /* ??/"""
    total = 0  # コメント )]
    for weight in reversed(WEIGHTS[:-1]): total = total * значение + weight
    return (total * scale,)


@dl.operator(
    "Op",  # a comment in the decorator
)
def op(x: "dl.In[f32]", y: dl.Out[f32], first_long_attribute_name: int = 1, flag: bool = False):
    \'\'\'One line,
and a second with no indent \\\\\'\'\'
    dl.require(0 <= first_long_attribute_name < 10 and not flag or x.ndim not in (7, 8,), "a " 'b')

        # a comment at an odd indent
    y.shape = *x.shape[:-1], x.shape[-1]
    for tile in dl.tiles(y,):
        (result,) = 多项式(x[tile], scale=2 if x.dtype is not dl.float16 else 1); offset: int = 3
        result += first_long_attribute_name ** 2 - \\
            offset
        y[tile] = (result if first_long_attribute_name > -1 else -result).astype(dl.float32).view(f32)
    ...
'''  # noqa: E501


def code_of(program):
    """The generated C++, without what quotes the source or its line numbers."""
    text = "".join(v for k, v in program.files.items() if not k.startswith("dslc_"))
    return re.sub(r'\s|//.*|return\s+".*', "", text)


def test_odd_but_legal_program(tmp_path):
    x = np.linspace(-1, 1, 50, dtype=np.float32)
    expected = 2 * np.polyval([1, 2, 2, 0.5, 1], x.astype(float)) + 1 - 3
    np.testing.assert_allclose(load_text(tmp_path, PROGRAM)(x), expected, atol=1e-5)


@pytest.mark.parametrize("width", [1, 24, 50, 88, 200])
def test_whatever_black_makes(tmp_path, width):
    expected = code_of(compile_file(save(tmp_path, PROGRAM)))
    formatted = black.format_str(PROGRAM, mode=black.Mode(line_length=width))
    assert code_of(compile_file(save(tmp_path, formatted))) == expected


@pytest.mark.parametrize("name", ["real", "scopy", "softmax", "swiglu", "snrm2"])
def test_library_in_narrow_columns(tmp_path, name):
    assert name in library_names()
    for path in (ROOT / "ops").glob("*.py"):
        text = path.read_text("utf-8")
        if path.stem == name:
            text = black.format_str(text, mode=black.Mode(line_length=1))
        (tmp_path / path.name).write_text(text, "utf-8")
    assert code_of(compile_file(tmp_path / f"{name}.py")) == code_of(compile_file(name))


def test_operator_defined_inside_a_function(tmp_path):
    text = """
    def scaled_by(factor):
        @dl.operator("Op")
        def op(x: dl.In[f32], y: dl.Out[f32]) -> None:
            y[...] = x * factor

        return op


    op = scaled_by(3)
    """
    assert load_text(tmp_path, text)(np.ones(2, np.float32)).tolist() == [3, 3]


def test_damaged_parser_tables_are_rebuilt(tmp_path):
    text = (
        "\n"
        + (HERE / "lowering_samples.py").read_text().split("\n@")[1].partition("\n")[2]
    )
    expected = parser(str(tmp_path)).parse(text)
    (tables,) = tmp_path.iterdir()
    for contents in (tables.read_bytes(), tables.read_bytes()[:100], b""):
        tables.write_bytes(contents)
        parser.cache_clear()
        assert parser(str(tmp_path)).parse(text) == expected
