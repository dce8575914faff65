"""Mangled sources give a diagnostic or compile; never a traceback, or C++ that fails.

DSLC_FUZZ_RUNS sets how many are tried, and DSLC_FUZZ_SEED which.
"""

import ast
import copy
import keyword
import os
import random
import re

import numpy as np
import pytest
from lowering_support import HERE, compile_file, load_text, operator

import dslc
from dslc import dsl
from dslc.calling.backends import simulator
from dslc.lowering import names
from support import ROOT, SOCS
from support.operators import write

RUNS = int(os.environ.get("DSLC_FUZZ_RUNS", 600))
SEED = int(os.environ.get("DSLC_FUZZ_SEED", 0))
BUILD_ONE_IN = 10  # of those that compile
SEEDS = [
    *["real", "scopy", "imag", "softmax", "rms_norm", "swiglu", "reduce_max"],
    *["lerp", "is_close", "saxpy", "sdot", "caxpy"],
]
ODDITIES = [
    *(f"dl.{word}" for word in dsl.__all__),
    *["0", "1", "-1", "2", "8", "64", "2**63 - 1", "-(2**63)", "1e400", "0.5", "1j"],
    *["True", "False", "None", "...", "()", "(1, 2)", "'text'", "len", "range(3)"],
    *["dl", "max", "int", "float", "{}", "lambda: 0", "[i for i in ()]", "f'{1}'"],
]
# @ is the expression that is wrapped, and # any other.
WRAPPERS = [
    *["-@", "~@", "not @", "@[0]", "@[:]", "@[1:]", "@[()]", "@[..., :#]", "@[#]"],
    *["@[#:#]", "@.shape", "@.size", "@.ndim", "@.dtype", "@.real", "@.shape[-1]"],
    *["(@, #)", "(*@, #)", "@(#)", "#(@)", "@ if # else #", "dl.where(#, @, #)"],
    *["@.view(dl.int16)", "@.view(#)", "@.astype(dl.int8)", "@.astype(#)"],
    *["@.reshape(-1, 2)", "@.reshape(#)", "dl.strided(@, #, #)"],
    *["dl.sum(@)", "dl.max(@)", "dl.mean(@)", "dl.abs(@)", "dl.conj(@)"],
    *[f"@ {op} #" for op in [*"+-*/%&|^<", "//", "**", "<<", ">>", "==", "!="]],
    *[f"@ {op} #" for op in ("and", "or", "in", "is")],
]


def mutate_tree(text, rng):
    """Valid Python, with expressions or statements swapped, wrapped or dropped."""
    tree = ast.parse(text)
    function = rng.choice([n for n in tree.body if getattr(n, "decorator_list", None)])
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    pool = [ast.unparse(n) for n in nodes if isinstance(n, ast.expr)]
    pool += [argument.arg for argument in function.args.args] * 3

    def other():
        return rng.choice(pool if rng.random() < 0.7 else ODDITIES)

    expressions = [node for node in nodes if isinstance(node, ast.expr)]
    if rng.random() < 0.25 or not expressions:
        blocks = [
            n.body
            for n in (function, *nodes)
            if isinstance(getattr(n, "body", 0), list)
        ]
        block = rng.choice(blocks)
        at = rng.randrange(len(block))
        moved = copy.deepcopy(rng.choice(rng.choice(blocks)))
        guarded = ast.If(ast.parse(other(), mode="eval").body, [block[at]], [])
        block[at : at + 1] = rng.choice(
            [
                [ast.Pass()],
                [moved],
                [moved, block[at]],
                [guarded],
                [ast.Return(), block[at]],
            ]
        )
        return ast.unparse(tree)
    target = rng.choice(expressions)
    pattern = rng.choice(WRAPPERS) if rng.random() < 0.6 else "#"
    parts = {"@": lambda: ast.unparse(target), "#": other}
    replacement = re.sub("[@#]", lambda found: f"({parts[found[0]]()})", pattern)

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return (
                ast.Name(f"({replacement})") if node is target else super().visit(node)
            )

    return ast.unparse(Replace().visit(tree))


def mutate_text(text, rng):
    """Characters and tokens changed anywhere in the decorated functions."""
    at = rng.randrange(text.find("\n@dl.") + 1, len(text))
    junk = [
        *"()[]:,.=*\\\"'#\n\t\f é变\u202e",
        "    ",
        "*/",
        *keyword.kwlist,
        *ODDITIES,
    ]
    return text[:at] + rng.choice(["", *junk]) + text[at + rng.choice([0, 1, 1, 5]) :]


def mangled(rng, originals):
    text = rng.choice(originals)
    if rng.random() < 0.2:
        return mutate_text(text, rng)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        try:
            text = mutate_tree(text, rng)
        except SyntaxError:
            break
    return text


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_mangled_sources(tmp_path):
    for path in (ROOT / "ops").glob("*.py"):
        write(tmp_path / path.name, path.read_text("utf-8"))
    originals = [(tmp_path / f"{name}.py").read_text("utf-8") for name in SEEDS]
    head, *samples = (HERE / "lowering_samples.py").read_text("utf-8").split("\n\n\n")
    originals += [f"{head}\n{each}" for each in samples]
    compiled, codes = 0, set()
    for run in range(RUNS):
        rng = random.Random(f"{SEED}/{run}")
        text = mangled(rng, originals)
        path, soc = write(tmp_path / "mangled.py", text), rng.choice(SOCS)
        try:
            try:
                program = compile_file(path, soc)
            except dslc.CompileError as failure:
                assert all(
                    found.message and found.help for found in failure.diagnostics
                )
                assert str(failure)
                codes.add(failure.code)
                continue
            compiled += 1
            try:
                staged = program.staged()
            except dslc.CompileError as failure:
                assert "has no staged form" in str(failure)
                loops = (each.launch.kernel.written for each in program.unit.variants)
                assert not all(loops), "only a program over arrays may lack one"
            else:
                compile_file(write(tmp_path / "staged.py", staged), soc)
            if compiled % BUILD_ONE_IN == 0:
                simulator().build(program)
        except Exception as failure:
            raise AssertionError(f"run {run} on {soc}:\n{text}") from failure
    assert compiled > RUNS // 20 and len(codes) > 10


def test_names_that_cpp_keeps_for_itself(tmp_path):
    words = sorted(names._RESERVED - {*keyword.kwlist, "int", "float"})
    words += [
        "NULL",
        "INFINITY",
        "PIPE_V",
        "GM_ADDR",
        "KEY",
        "T",
        "_",
        "__gm__",
        "_X",
        "名字",
    ]
    words += [
        "kernel",
        "budget",
        "total",
        "i",
        "report",
        "target",
        "size_t",
        "op_op",
        "EOF",
    ]
    words += [
        "op_kernel",
        "OpKernel",
        "xLocal",
        "xGm_",
        "x_in",
        "x_",
        "x__",
        "temp0",
        "aclblasOp",
    ]
    words += [
        "TilingFloat32",
        "kVariant0Budget",
        "aclrtMalloc",
        "dslc_op_call",
        "uint8_t",
    ]
    for at in range(0, len(words), 40):
        some = words[at : at + 40]
        sums = "".join(f"    {w} = all_[{n}] + x[t_]\n" for n, w in enumerate(some))
        attributes = ", ".join(f"{word}: dl.int32" for word in some)
        body = "".join(f"{word} = {word} * 2\n" for word in some)
        body += f"all_ = {', '.join(some)},\n"
        body += "x, y = x0[:1], y0[:1]\nfor t_ in dl.tiles(y):\n"
        body += f"{sums}    y[t_] = {' + '.join(some)}"
        parameters = f"x0: dl.In[f32], y0: dl.Out[f32], {attributes}"
        op = load_text(tmp_path, operator(body, parameters, 'routine("aclblasOp")'))
        y = np.zeros(1, np.float32)
        op(np.ones(1, np.float32), y, *range(len(some)))
        assert y == sum(2 * n + 1 for n in range(len(some)))


@pytest.mark.parametrize("name", ["int", "dslc_kernel", "AscendC", "算子"])
def test_awkward_names_of_functions_tensors_and_queues(tmp_path, name):
    text = f'''
    @dl.kernel
    def Tiling(this: dl.In[f32], pipe: dl.Out[f32]) -> None:
        """A "quoted" */ docstring /* that ends in a backslash: \\\\
        op.py:1: and one ??/
        """
        count = dl.queue(f32)
        template = dl.queue(f32)
        for offset in dl.tiles(pipe):
            with dl.copy_in:
                count[:] = this[offset]  # ends in a backslash \\
            with dl.compute:
                template[:] = count + 1  # "*/" \u202e
            with dl.copy_out:
                pipe[offset] = template


    @dl.operator("Op")
    def {name}(workspace: dl.In[f32], KEY: dl.Out[f32]) -> None:
        """*/"""
        dl.require(workspace.size > 1, 'a "long" */ \\\\ 长度\\n%s ??/')
        Tiling(workspace, KEY)
    '''
    op = load_text(tmp_path, text)
    assert op(np.ones(2, np.float32)).tolist() == [2, 2]
    with pytest.raises(dslc.ArgumentError, match=re.escape('a "long" */ \\ 长度')):
        op(np.ones(1, np.float32))
