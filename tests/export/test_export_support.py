"""A folder holds the support code that it uses, under names of its own."""

import pytest
from export_support import check_syntax, exported, texts, tokens

from dslc.lowering.export.declarations import declarations, printed
from dslc.lowering.export.used import used
from support import A2, ROOT
from support.operators import write

SQRT_GRAD = """
from typing import TypeVar
import dslc.dsl as dl
F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)

@dl.operator("SqrtGrad")
def sqrt_grad(y: dl.In[F], dy: dl.In[F], z: dl.Out[F]) -> None:
    dl.require(y.shape == dy.shape)
    z.assign(dl.where(dy != 0, 0.5 * dy / y, 0))
"""
HEADER = """
// Of the first.
constexpr int kFirst = 1, kSecond = 2;
constexpr int kThird = 3;  // as in "Unused()"

enum Numbered { kA = 4, kB = 5 };
enum Counted { kC, kD };

struct Box {
    int low;
    int high;
    // Only for weights:
    int mass = 0;
    int density = 0;
    int Size() const { return high - low + kSecond; }
    int Unused() const { return kThird; }
};

inline bool operator<(const Box& a, const Box& b) { return a.Size() < b.Size(); }

#if FAST
template <typename T = int, int N = (2 > 1)>
inline T Twice(T a) { return a * 2; }
#else
inline long Twice(long a) { return a + a; }
#endif
"""


def kept(code):
    declared = declarations(HEADER)
    return printed(declared, used(declared, [code]))


@pytest.mark.parametrize(
    ("code", "stays", "goes"),
    [
        ("dslc::kFirst", ["// Of the first.", "kSecond"], ["kThird", "Box", "#if"]),
        (
            "dslc::Box box;",
            ["int low", "int high", "operator<", "kSecond"],
            ["Unused", "mass"],
        ),
        ("dslc::Box box = {0, 1, /* mass */ 2};", ["int mass", "int density"], []),
        ("dslc::Box box; box.Unused();", ["kThird = 3;  // as in"], ["Twice"]),
        ('// dslc::Box\n"dslc::Box"; Twice(1); a.kFirst;', [], ["Box", "Twice", "kF"]),
        ("dslc::Twice(1)", ["#if FAST", "a * 2", "#else", "a + a", "#endif"], ["Box"]),
        ("dslc::kB + dslc::kD", ["kB = 5", "kC, kD"], ["kA"]),
    ],
)
def test_a_declaration_stays_if_used_code_names_it(code, stays, goes):
    text = kept(code)
    assert [each for each in stays if each not in text] == []
    assert [each for each in goes if each in text] == []


def test_reading_a_support_header_loses_nothing():
    def code(text):
        return [token for token in tokens(text) if token != ","]

    def with_members(some):
        return [all_ for each in some for all_ in (each, *with_members(each.members))]

    for path in (ROOT / "lowering/support").iterdir():
        _, _, rest = path.read_text("utf-8").partition("\nnamespace dslc {")
        body = rest.rpartition("}  // namespace dslc")[0]
        declared = declarations(body)
        assert code(printed(declared, set(with_members(declared)))) == code(body)


def lines_in(root, *folders):
    return sum(t.count("\n") for p, t in texts(root).items() if p.startswith(folders))


def test_an_elementwise_kernel_is_short(tmp_path):
    root = exported(write(tmp_path / "sqrt_grad.py", SQRT_GRAD), "ops-math")
    assert lines_in(root, "op_kernel/") <= 450
    on_cores = "".join(texts(root / "op_kernel").values())
    assert "Platform" not in on_cores and "Shape" not in on_cores


def test_real_is_no_longer_than_upstreams():
    root = exported("real", "ops-math", "--soc", A2)
    assert lines_in(root, "op_kernel/", "op_host/") <= 830


def test_an_export_meets_nothing_of_a_release_that_copied_whole_headers(tmp_path):
    older = write(
        tmp_path / "dslc_kernel.h",
        "namespace dslc { struct Split {}; struct Tiles {}; void Maximum(); }",
    )
    root = exported("real", "ops-math", "--soc", A2)
    own = root / "op_kernel/real_kernel.h", root / "op_host/real_tiling.h"
    check_syntax([older, *own], A2)
    assert not list(root.rglob("dslc_*"))
