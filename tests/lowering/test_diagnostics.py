"""Each mistake gets its code, at its place, once.

In a case, « and » enclose what the caret must point to.
"""

import pickle
import re

import pytest
from lowering_support import PRELUDE, UNARY, compile_file, operator, refusal, save

import dslc
from dslc.lowering import limits
from dslc.lowering.check import context
from dslc.lowering.chips import CHIPS, FAMILIES, find_chip
from dslc.lowering.diagnostics import Code
from support import A950, ROOT

INTS = "x: dl.In[dl.int32], y: dl.Out[dl.int32]"
LONGS = "x: dl.In[dl.int64], y: dl.Out[dl.int64]"
BLAS = "n: dl.int32, x: dl.In[f32], y: dl.Out[f32]"


def short(statement, parameters=UNARY):
    return operator(f"for t in dl.tiles(y):\n    {statement}", parameters)


def rows(statement):
    return operator(f"for r in dl.rows(x):\n    {statement}")


def staged(copy_in="a[:] = x[t]", compute="b[:] = a * 2", copy_out="y[t] = b"):
    return operator(f"""
        a = dl.queue(f32)
        b = dl.queue(f32)
        for t in dl.tiles(y):
            with dl.copy_in:
                {copy_in}
            with dl.compute:
                {compute}
            with dl.copy_out:
                {copy_out}
        """)


def routine(body):
    return operator(body, BLAS, 'routine("aclblasOp")')


COPY = """
@dl.kernel
def copy(x: dl.In[F], y: dl.Out[F]) -> None:
    y[...] = x
"""

CASES = {
    "break": ("E002", operator("while True:\n    «break»"), "`break`"),
    "lambda": ("E002", short("y[t] = («lambda: 1»)()"), "`lambda`"),
    "set": ("E002", operator("a = «{i for i in (1, 2)}»"), "use a list"),
    "assert": ("E002", operator("«assert (x.size > 0)»"), "dl.require"),
    "NumPy method": ("E101", rows("y[r] = x[r].«sum»()"), "dl.sum(x)"),
    "NumPy fill": ("E101", short("y[t] = dl.«zeros_like»(x[t])"), "y[tile] = 0"),
    "NumPy axis": ("E103", rows("y[r] = dl.sum(x[r], «axis=-1»)"), "the last axis"),
    "loop over elements": (
        "E106",
        operator("for i in «range(x.size)»:\n    y[i] = x[i]"),
        "dl.tiles",
    ),
    "null handle": (
        "E005",
        '@«dl.routine("aclblasOp", null_handle=1)»\ndef op():\n    pass',
        "NOT_INITIALIZED",
    ),
    "C type": (
        "E005",
        '@«dl.routine("aclblasOp", c_types={"x": "char"})»\ndef op():\n    pass',
        "dict of pointers",
    ),
    "C type of no array": (
        "E102",
        '@dl.routine("aclblasOp", c_types={"z": "void*"})\n'
        "def op(«x: dl.Out[dl.float32]»):\n    x[0] = 1",
        "its arrays are x",
    ),
    "C type that is const": (
        "E102",
        '@dl.routine("aclblasOp", c_types={"x": "const void*"})\n'
        "def op(«x: dl.Out[dl.float32]»):\n    x[0] = 1",
        "it is written",
    ),
    "import": ("E002", operator("«import os»"), "top level"),
    "try": ("E002", operator("«try:»\n    pass\nfinally:\n    pass"), "`try`"),
    "matmul": ("E002", short("y[t] = x[t] «@» x[t]"), "not part of the language"),
    "python call": ("E002", operator("«repr(x)»"), "`repr`"),
    "builtin sum": ("E104", rows("y[r] = sum(«x[r]»)"), "dl.sum"),
    "recursion": (
        "E003",
        "@dl.function\ndef f(v):\n    return «f(v)»\n" + short("y[t] = f(x[t])"),
        "nested",
    ),
    "misspelt name": ("E101", short("value = x[t]; y[t] = «valeu»"), "`value`"),
    "misspelt word": ("E101", short("y[t] = dl.«sqr»(x[t])"), "`sqrt`"),
    "misspelt method": ("E101", short("y[t] = x[t].«astpye»(f32)"), "`astype`"),
    "unassigned": ("E101", short("y[t] = «v»; v = 1"), "before it is assigned"),
    "no annotation": ("E102", short("y[t] = 1", "«x», y: dl.Out[f32]"), "dl.In"),
    "no element": ("E102", short("y[t] = 1", "«y: dl.Out»"), "element type"),
    "python element": ("E102", short("y[t] = 1", "«y: dl.Out[float]»"), "dslc's"),
    "bad default": ("E102", short("y[t] = k", "y: dl.Out[f32], «k: int = 0.5»"), "int"),
    "unbound variable": ("E102", operator("q = dl.queue(«F»)"), "`F`"),
    "arity": ("E103", short("y[t] = «dl.sqrt(x[t], 2)»"), "too many"),
    "keyword": ("E103", operator("q = «dl.queue(f32, depth=2)»"), "buffers"),
    "mixed dtypes": (
        "E104",
        short("y[t] = «x[t] + h[t]»", "h: dl.In[dl.float16], " + UNARY),
        "astype",
    ),
    "stored dtype": ("E104", short("y[t] = «x[t] > 0»"), "bool and float32"),
    "integer division": ("E104", short("y[t] = «x[t] / 2»", INTS), "`//`"),
    "float scalar": ("E104", short("y[t] = «x[t] * 0.5»", INTS), "int32"),
    "branch on value": ("E104", short("if «x[t] > 0»: y[t] = 1"), "dl.where"),
    "kernel dtype": ("E104", COPY + operator("copy(«x», y)", INTS), "float16"),
    "offset index": ("E105", short("y[t] = «x[t, 1]»"), "x[tile]"),
    "no index": ("E105", short("y[t] = «x» * 2"), "x[tile]"),
    "two ellipses": ("E105", operator("y[...] = «x[..., 0, ...]»"), "remove one"),
    "view of a tile": ("E108", short("y[t] = «x[t][::2]»"), "x.T[tile]"),
    "store to a value": ("E105", operator("v = x + 1\n«v[0]» = 1"), "never changes"),
    "store to a broadcast": (
        "E301",
        operator("«dl.broadcast_to(y, (2, 2))[...]» = x"),
        "the tensor itself",
    ),
    "part of an output": ("E302", operator("y[1:] = 0\ny[...] = «y» + x"), "fill all"),
    "mode of padding": ("E107", operator('y.assign(dl.pad(x, 1, «"wrap"»))'), "edge"),
    "bare pointer": ("E105", routine("y[:n] = «x»"), "x[:n]"),
    "shared row store": ("E105", rows("«y[:]» = x[r]"), "y[row]"),
    "run-time branch": (
        "E106",
        short("if «y.size > 0»: y[t] = 1", "y: dl.Out[f32], k: int").replace(
            "    for", "    y.shape = (k, k)\n    for", 1
        ),
        "dl.where",
    ),
    "run-time buffers": ("E106", operator("q = dl.queue(f32, «x.size»)"), "`buffers`"),
    "pattern": ("E107", short("y[t] = dl.gather_mask(x[t], «8»)"), "1 to 7"),
    "zero increment": ("E107", routine("y[:n] = «dl.strided(x, n, 0)»"), "increment"),
    "number too large": ("E107", short("y[t] = «x[t] + 2**40»", INTS), "int32"),
    "division by zero": ("E107", short("y[t] = «1 / 0»"), "zero"),
    "reduction in tiles": ("E108", short("y[t] = «dl.sum(x[t])»"), "dl.rows"),
    "nested loops": ("E108", short("for u in «dl.tiles(x)»: pass"), "one loop"),
    "late shape": ("E108", operator("n = y.size\n«y.shape» = (n,)"), "already"),
    "unused result": ("E108", short("«x[t] * 2»"), "nothing uses"),
    "value after loop": (
        "E108",
        routine("for t in dl.tiles(y[:n]):\n    y[:n][t] = v = x[:n][t]\ny[0] = «v»"),
        "has ended",
    ),
    "read before filled": ("E201", staged(copy_in="pass", compute="b[:] = «a»"), "`a`"),
    "never filled": ("E201", operator("q = «dl.queue(f32)»\ny[...] = x"), "`q`"),
    "never drained": ("E202", staged(compute="«b[:]» = a", copy_out="y[t] = a"), "`b`"),
    "filled twice": ("E202", staged(compute="«b[:]» = a; b[:] = -a"), "filled again"),
    "compute in copy-in": ("E203", staged(copy_in="a[:] = «x[t] + 1»"), "dl.compute"),
    "compute in copy-out": ("E203", staged(copy_out="y[t] = «b + 1»"), "dl.compute"),
    "load in compute": ("E203", staged(compute="b[:] = a + «x[t]»"), "dl.copy_in"),
    "store in compute": ("E203", staged(compute="«y[t]» = b[:] = a"), "dl.copy_out"),
    "fill in copy-out": ("E203", staged(copy_out="«b[:]» = a"), "dl.copy_out"),
    "stage outside loop": ("E203", operator("with «dl.compute»: pass"), "loop"),
    "half an element": (
        "E204",
        staged(compute="b[:] = «dl.gather_mask(a, dl.EVEN)»"),
        "reshape(-1, k)",
    ),
    "too many elements": (
        "E204",
        staged(copy_in="a[:] = x.reshape(-1, 4)[t]", copy_out="y[t] = «b»"),
        "4 for each index",
    ),
    "write to input": ("E301", short("«x[t]» = 1"), "dl.InOut"),
    "input as output": ("E301", COPY + operator("copy(x, «x»)"), "`x`"),
    "read of output": ("E302", short("y[t] = «y[t]» + 1"), "dl.InOut"),
    "unwritten": ("E303", short("y[t] = 1", "y: dl.Out[f32], «z: dl.Out[f32]»"), "`z`"),
    "second launch": ("E304", COPY + operator("copy(x, y)\n«copy(x, y)»"), "once"),
    "duplicate key": (
        "E305",
        COPY + operator("if x.ndim: copy(x, y, key=1)\nelse: «copy(x, y, key=1)»"),
        "key 1",
    ),
    "float64": (
        "E401",
        short("y[t] = «x[t] * 2»", "x: dl.In[dl.float64], y: dl.Out[dl.float64]"),
        "float64",
    ),
    "float64 total": (
        "E401",
        operator(
            "y.assign(«dl.max(x)»)", "x: dl.In[dl.float64], y: dl.Out[dl.float64]"
        ),
        "float64",
    ),
    "wrapped float": (
        "E104",
        short("y[t] = «x[t].astype(dl.int8, wrap=True)».astype(f32)"),
        "only integers wrap",
    ),
    "complex128": ("E401", short("y[t] = 0", "«y: dl.Out[dl.complex128]»"), "AI CPU"),
    "overflow": (
        "E402",
        operator("for t in «dl.tiles(y, align=16384)»:\n    y[t] = -x[t]"),
        "x_in: 2 x 65536 bytes (50%)",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_mistake(tmp_path, name):
    code, marked, words = CASES[name]
    before, pointed, _ = re.split("[«»]", PRELUDE + marked)
    failure = refusal(tmp_path, re.sub("[«»]", "", marked))
    assert [found.code for found in failure.diagnostics] == [code], str(failure)
    assert failure.file == str(tmp_path / "op.py")
    assert failure.line == before.count("\n") + 1
    assert failure.column == len(before.rpartition("\n")[2]) + 1
    assert failure.caret.split("\n")[1].strip() == "^" * len(pointed)
    assert failure.help and words in str(failure)


def test_every_code_is_documented():
    page = (ROOT / "docs" / "diagnostics.md").read_text("utf-8")
    assert re.findall(r"^\| (E\d+) ", page, re.MULTILINE) == list(Code)


def test_several_mistakes_in_one_run(tmp_path, golden):
    text = operator("""
        with x as it:
            lost = 1
        for tile in dl.tiles(y):
            first = dl.sqr(x[tile])
            x[tile] = 2
            y[tile] = first + lost  # both are mistakes that were reported already
            y[tile] = x[tiel]  # 拼写
        """)
    failure = refusal(tmp_path, text)
    assert [d.code for d in failure.diagnostics] == ["E002", "E101", "E301", "E101"]
    golden("diagnostics.txt", str(failure).replace(f"{tmp_path}/", "") + "\n")
    assert str(pickle.loads(pickle.dumps(failure))) == str(failure)


def test_one_mistake_in_many_signatures_is_one_error(tmp_path):
    text = short("y[t] = x[t] & 1", "x: dl.In[F], y: dl.Out[F]")
    assert len(refusal(tmp_path, text).diagnostics) == 1


def test_caret_allows_for_wide_characters(tmp_path):
    failure = refusal(tmp_path, short("数据 = x[t]; y[t] = 数剧"))
    assert failure.caret.split("\n")[1] == " " * 28 + "^^^^"


def test_mistake_in_an_imported_kernel_names_that_file(tmp_path):
    (tmp_path / "shared.py").write_text(PRELUDE + COPY.replace("= x", "= z"))
    text = "from .shared import copy\n" + operator("copy(x, y)")
    assert refusal(tmp_path, text).file == str(tmp_path / "shared.py")


def test_the_950_has_int64_arithmetic(tmp_path):
    path = save(tmp_path, short("y[t] = x[t] + x[t]", LONGS))
    assert "AscendC::Add(" in compile_file(path, A950).files["op_kernel.h"]


def test_overflow_of_a_shrunk_chip():
    with pytest.raises(dslc.CompileError, match="pairs: 2 x 1024 bytes") as caught:
        compile_file("real", ub_bytes=3327)
    assert caught.value.code == "E402"
    compile_file("real", ub_bytes=128 * 24 + 256)


@pytest.mark.parametrize(
    ("soc", "code", "words"),
    [
        ("Ascend310B4", "E404", "OrangePi"),
        ("ascend310p3", "E404", "310P"),
        ("Ascend910B9", "E403", "did you mean `Ascend910B"),
        ("", "E403", "Ascend950PR"),
    ],
)
def test_wrong_soc(soc, code, words):
    with pytest.raises(dslc.CompileError, match=words) as caught:
        find_chip(soc)
    assert caught.value.code == code


def test_every_name_of_a_chip_in_any_case():
    for name, member in ({chip.name: chip.name for chip in CHIPS} | FAMILIES).items():
        assert find_chip(name.upper()).name == find_chip(name.lower()).name == member


@pytest.mark.parametrize(
    "text",
    [
        "# " + "x" * limits.MAX_SOURCE_CHARACTERS + "\n" + short("y[t] = x[t]"),
        short("y[t] = " + "-" * (limits.MAX_NESTING + 1) + "x[t]"),
        short("y[t] = x[t]" + " + 1" * 500),
        operator("for a in range(10**12): pass"),
        operator("""
            for a in range(200):
                for b in range(200):
                    for c in range(200):
                        for d in range(200):
                            pass
            """),
        operator("""
            v = x * 1
            for a in range(50):
                for b in range(50):
                    v = dl.sqrt(v)
            y[...] = v
            """),
        operator("a = (1, 2)\nfor i in range(99):\n    a = (a, a)"),
    ],
    ids=["file", "nesting", "chain", "range", "unrolling", "operations", "tuple"],
)
def test_limits(tmp_path, text):
    assert refusal(tmp_path, text).code == "E003"


@pytest.mark.parametrize(
    "turn",
    ["pass", "table = range(256)", "table = TABLE"],
    ids=["statements", "range", "constant"],
)
def test_all_work_of_a_loop_counts_towards_the_limit(tmp_path, monkeypatch, turn):
    """Each loop is under the limit if only its expressions count."""
    monkeypatch.setattr(context, "MAX_STEPS", 2000)
    turns = 100 if turn == "pass" else 1
    text = operator(f"""
        for a in range(100):
            for b in range({turns}):
                {turn}
        y[...] = x
        """)
    assert refusal(tmp_path, "TABLE = tuple(range(256))\n" + text).code == "E003"


def test_a_constant_is_limited_by_all_its_levels(tmp_path):
    text = "TABLE = [[1.0] * 20] * 20\n" + short("y[t] = x[t] * TABLE[0][0]")
    assert refusal(tmp_path, text).code == "E003"


def test_a_mistake_in_long_loops_is_all_that_is_reported(tmp_path):
    text = operator("""
        found = ()
        for a in range(200):
            for b in range(200):
                for c in range(200):
                    found = (*found, a)
                    d = unknown
        y[...] = x * found[5]
        """)
    assert [d.code for d in refusal(tmp_path, text).diagnostics] == ["E101"]
