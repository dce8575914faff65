import re

import pytest

from dslc.runtime.errors import ToolchainError
from dslc.runtime.translate import translate_unit


def launch(name, callee, configuration):
    body = f"[=](auto... dslcArgs) {{ {callee}(dslcArgs...); }}"
    return f' ::dslc_sim::Launch("{name}", {body}, {configuration})'


@pytest.fixture
def translate(tmp_path):
    def translate(text, name="main.asc", **options):
        (tmp_path / name).write_bytes(text.encode())
        unit = translate_unit(tmp_path / name, **options)
        directive, _, body = unit.files[unit.main].partition("\n")
        assert directive == f'#line 1 "{tmp_path / name}"'
        assert body.count("\n") == text.count("\n")
        return body

    return translate


@pytest.mark.parametrize(
    ("name", "callee", "configuration"),
    [
        ("add", "add", "8, nullptr, stream"),
        ("add", "add", "8"),
        ("add", "add<float, 4>", "n >> 1, 0, s"),
        ("add", "add<Pair<Box<int>>>", "1, 0, static_cast<Box<Box<int>>*>(s)"),
        ("add", "add<(a > b), 1 << 3, a <= b, sizeof(int)>", "f(g<h<i<1>>>(2))"),
        ("a::b::add", "a::b::add<T>", "cfg->blocks, 0, cfg->stream"),
        ("::add", "::add", "kBlocks<int>"),
        ("add", "add<T>\n    /* why */ ", "8,\n 0, // none\n s"),
        ("add_##T", "add_##T \\\n", "8"),
    ],
)
def test_launch(translate, name, callee, configuration):
    before, after = "if (x < y) f(); else ", "(x, y);"
    translated = translate(f"{before}{callee}<<<{configuration}>>>{after}")
    assert translated == before + launch(name, callee, configuration) + after


@pytest.mark.parametrize(
    "text",
    [
        "// k<<<1>>>(x);",
        "// continued \\\n k<<<1>>>(x);",
        "/* k<<<1>>>(x);\n k<<<1>>>(x); */",
        r'puts("\" k<<<1>>>(x);");',
        'R"fence( )" \n k<<<1>>>(x); )fence"',
        "friend S& operator<<<T>(S&, Box<Box<Box<T>>>(*f)());",
        "#if 0\n<<<<<<< it's prose >>> (here)\n#endif",
        "k<<<1, 0, s;",
    ],
)
def test_what_only_looks_like_a_launch_is_kept(translate, text):
    assert translate(text) == text


@pytest.mark.parametrize("before", ["c = '\"'; ", "n = 1'000; ", 'p = "//"; '])
def test_literals_hide_no_launch(translate, before):
    assert (
        translate(f"{before}k<<<1>>>('x');") == before + launch("k", "k", 1) + "('x');"
    )


def test_origins_are_marked_in_generated_kernels_only(translate):
    text = "    // my op.py:17: y[t] = x\n    f(); // a.py:3: not alone\n"
    marked = '    ::dslc_sim::Origin("my op.py", 17); ' + text.lstrip()
    assert translate(text, "a_kernel.h", origins=True) == marked
    assert translate(text, "a_tiling.h", origins=True) == text
    assert translate(text, "a_kernel.h") == text


def test_local_includes_are_followed_once(tmp_path):
    files = {
        "src/main.asc": '#include "a.h"\n#include <lib/a.h>\n#include <vector>\n'
        '#include "kernel_operator.h"\n// #include "unused.h"\n',
        "src/a.h": '#include "../src/a.h"\nk<<<1>>>();',
        "src/unused.h": "",
        "inc/lib/a.h": '  # include "../../src/a.h"\n',
        "inc/kernel_operator.h": "the vendor's",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    unit = translate_unit(
        tmp_path / "src/main.asc",
        include_dirs=[tmp_path / "inc"],
        provided={"kernel_operator.h"},
    )
    near, far, *kept = re.findall(r"^#include .(.*).", unit.files[unit.main], re.M)
    assert kept == ["vector", "kernel_operator.h"]
    assert set(unit.files) == {unit.main, near, far}
    assert launch("k", "k", 1) in unit.files[near]
    assert f'include "{near}"' in unit.files[far]
    assert unit.complete


def test_a_header_named_by_a_macro_is_noticed(tmp_path):
    (tmp_path / "main.asc").write_text("#include HEADER\n")
    assert not translate_unit(tmp_path / "main.asc").complete


def test_bom_crlf_and_gbk(tmp_path):
    comment = "// 核函数\r\n".encode("gbk")
    (tmp_path / "main.asc").write_bytes(b"\xef\xbb\xbf" + comment + b"k<<<1>>>();\r\n")
    unit = translate_unit(tmp_path / "main.asc")
    data = unit.files[unit.main].encode("utf-8", "surrogateescape").partition(b"\n")[2]
    assert data == comment + launch("k", "k", 1).encode() + b"();\r\n"


def test_missing_source(tmp_path):
    with pytest.raises(ToolchainError, match=r"cannot read .*absent\.asc"):
        translate_unit(tmp_path / "absent.asc")


SCOPE = " const ::dslc_sim::reg::Scope dslcScope;"


@pytest.mark.parametrize(
    "marked",
    [
        "__simd_vf__ void f(P p = {}) {$ @for (;;) { @for (;;); } } for (;;);",
        "__simd_vf__ void declared(); void g() { for (;;); }",
        "__simd_callee__ void f() { @for (;;); /* for */ }",
        "__VEC_SCOPE__ {\n#pragma unroll 4\n// why\nfor (;;) @for (;;); }",
        "void g() { for (;;) __VEC_SCOPE__ { @for (;;); } for (;;); }",
        "#define VF __simd_vf__ inline\r\nvoid g() { for (;;); }",
        "#define F(name) __simd_vf__ void name() \\\r\n {$ @for (;;); }",
    ],
)
def test_vector_functions_and_their_loops_are_marked(translate, marked):
    expected = marked.replace("$", SCOPE).replace("@", "DSLC_SIM_LOOP ")
    assert translate(re.sub("[$@]", "", marked)) == expected
