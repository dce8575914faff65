"""An export beside what is already in its folder; the licence notice; bad input."""

import errno
import json
import shutil
from pathlib import Path

import pytest
from export_support import contents, exported, texts, tokens

import dslc.export.formatting
from support import A2
from support.operators import cli, cli_json, write

MANIFEST = ".dslc-export.json"
NOTICE = "Copyright 2026 示例\n\nAll rights */ reserved."
TWICE = """
import dslc.dsl as dl

@dl.operator("Twice", reference=lambda x: x * 2)
def twice(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    {}
    for tile in dl.tiles(y):
        y[tile] = x[tile] * {}
"""


@pytest.fixture
def folder(tmp_path):
    """An export of Real."""
    return shutil.copytree(exported("real", "ops-math"), tmp_path / "real")


def export(folder, *options, source="real", kind="ops-math", status=0):
    return cli("export", source, "--as", kind, "-o", folder, *options, status=status)


def edit(path):
    with open(path, "a", encoding="utf-8") as file:
        file.write("edited\n")
    return path.read_bytes()


def test_the_same_export_again_touches_nothing(folder):
    before = contents(folder)
    report = cli_json("export", "real", "--as", "ops-math", "-o", folder)
    assert report["written"] == report["removed"] == report["notes"] == []
    assert len(report["unchanged"]) == len(texts(folder)) - 1
    assert contents(folder) == before


def test_files_that_were_not_edited_are_updated(folder):
    readme = folder / "README.md"
    readme.write_bytes(readme.read_bytes().replace(b"\n", b"\r\n"))
    export(folder, "--lang", "en")
    assert contents(folder) == contents(exported("real", "ops-math", "--lang", "en"))


def test_an_edited_file_stops_the_export(folder):
    edit(folder / "op_host/real_def.cpp")
    before = contents(folder)
    message = export(folder, "--lang", "en", status=1).stderr
    assert "real_def.cpp" in message
    assert "--force" in message
    assert contents(folder) == before


def test_so_does_a_file_that_no_export_wrote(tmp_path):
    write(tmp_path / "README.md", "mine")
    assert "README.md" in export(tmp_path, status=1).stderr
    assert texts(tmp_path) == {"README.md": "mine"}


def test_force_overwrites_edits_and_nothing_else(folder):
    before = contents(folder)
    edit(folder / "README.md")
    write(folder / "op_host/mine.cpp", "mine")
    export(folder, "--force")
    assert contents(folder) == before | {"op_host/mine.cpp": b"mine"}


def test_a_kept_edit_stays_protected(folder):
    edited = edit(folder / "README.md")
    assert "kept" in export(folder, "--keep-edits", "--lang", "en").stdout
    assert "Design of Real" in (folder / "docs/real_design.md").read_text("utf-8")
    export(folder, "--lang", "en", status=1)
    assert (folder / "README.md").read_bytes() == edited


def test_files_of_an_earlier_export_go_unless_edited(tmp_path):
    root = shutil.copytree(exported("ccopy", "ops-blas"), tmp_path / "ops-blas")
    edit(root / "blas/copy/arch35/ccopy_host.cpp")
    export(root, "--soc", A2, "--force", source="ccopy", kind="ops-blas")
    left = [path for path in contents(root) if "arch35" in path]
    assert sorted(left) == ["blas/copy/arch35", "blas/copy/arch35/ccopy_host.cpp"]


@pytest.mark.parametrize("options", [(), ("--force",)])
def test_a_hand_written_op_api_is_kept(folder, options):
    edit(folder / "op_api/aclnn_real.cpp")
    own = {path: data for path, data in contents(folder).items() if "op_api" in path}
    assert "hand-written" in export(folder, *options).stderr
    assert own.items() <= contents(folder).items()


def test_a_hand_written_op_api_replaces_the_generated_aclnn(tmp_path):
    write(tmp_path / "op_api/aclnn_floor.cpp", "mine")
    assert "must be named floor" in export(tmp_path, source="floor").stderr
    assert "aclnn_exclude" in texts(tmp_path)["CMakeLists.txt"]
    assert texts(tmp_path / "op_api") == {"aclnn_floor.cpp": "mine"}


def test_an_operators_folder_holds_one_export(folder):
    message = export(folder, kind="custom-op", status=1).stderr
    assert "holds another export, ops-math Real" in message
    export(folder, "--force", kind="custom-op")
    assert contents(folder) == contents(exported("real", "custom-op"))


def test_routines_share_a_repository(tmp_path):
    def routine(name, *options):
        return export(tmp_path, "--soc", A2, *options, source=name, kind="ops-blas")

    header = write(tmp_path / "include/cann_ops_blas.h", "")
    assert "put the declaration" in routine("ccopy").stderr
    first = texts(tmp_path)
    assert "merge README_scopy.md" in routine("scopy").stderr
    assert all(
        texts(tmp_path)[path] == first[path] for path in first.keys() - {MANIFEST}
    )

    header.write_text(first["include/cann_ops_blas_ccopy.h"])
    notice = write(tmp_path / "notice", "Ours")
    second = {path: text for path, text in texts(tmp_path).items() if "scopy" in path}
    assert "put the declaration" not in routine("ccopy", "--header", notice).stderr
    assert second.items() <= texts(tmp_path).items()


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize("method", ["write_bytes", "replace"])
def test_a_full_disk_leaves_the_folder_as_it_was(folder, method, fresh, monkeypatch):
    real_method, calls = getattr(Path, method), []

    def failing(path, argument):
        if folder.parent in path.parents:
            calls.append(path)
            if len(calls) == 4:
                raise OSError(errno.ENOSPC, "No space left on device")
        return real_method(path, argument)

    before = contents(folder.parent)
    monkeypatch.setattr(Path, method, failing)
    target = folder.parent / "new/real" if fresh else folder
    assert "No space left" in export(target, "--lang", "en", status=1).stderr
    assert contents(folder.parent) == before


@pytest.mark.parametrize("obstacle", ["tests", "README.md/inside"])
def test_so_does_a_file_or_a_folder_in_the_way(tmp_path, obstacle):
    write(tmp_path / obstacle, "mine")
    before = contents(tmp_path)
    assert "cannot write" in export(tmp_path, "--force", status=1).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("statement", "words"),
    [("nonsense", "nonsense"), ("dl.require(x.size < 0)", "found no call")],
)
def test_so_does_an_operator_that_cannot_be_exported(folder, statement, words):
    source = write(folder.parent / "twice.py", TWICE.format(statement, 2))
    before = contents(folder)
    assert words in export(folder, "--force", source=source, status=1).stderr
    assert contents(folder) == before


def test_an_operator_that_disagrees_with_its_reference_is_noted(tmp_path):
    source = write(tmp_path / "twice.py", TWICE.format("", 3))
    assert "disagrees" in export(tmp_path / "twice", source=source).stderr


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("{", "damaged"),
        ({"version": 1, "exports": {"ops-math Real": {"../mine": ""}}}, "damaged"),
        ({"version": 2}, "upgrade dslc"),
    ],
)
def test_a_manifest_that_cannot_be_read(folder, manifest, words):
    write(folder / MANIFEST, manifest if manifest == "{" else json.dumps(manifest))
    before = contents(folder)
    assert words in export(folder, status=1).stderr
    assert contents(folder) == before
    export(folder, "--force", status=int(words != "damaged"))


@pytest.mark.parametrize(
    "notice",
    [
        NOTICE,
        "".join(f"// {line}\n" for line in NOTICE.splitlines()),
        "".join(f"# {line}\r\n" for line in NOTICE.splitlines()),
        "\ufeff/**\n * Copyright 2026 示例\n *\n * All rights * / reserved.\n */\n",
    ],
    ids=["plain", "slashes", "hashes", "block"],
)
def test_the_notice_starts_every_source(folder, notice):
    before = texts(folder)
    done = export(folder, "--header", write(folder.parent / "notice", notice))
    assert "source/real.py lacks the licence notice" in done.stderr
    for path, text in texts(folder).items():
        if path.endswith((".h", ".cpp")):
            assert text.startswith(
                "/**\n * Copyright 2026 示例\n *\n * All rights"
            ), path
            assert tokens(text) == tokens(before[path])
        elif path.endswith((".py", ".txt")) and not path.startswith("source/"):
            assert text.startswith("# Copyright 2026 示例\n#\n# All rights"), path
        elif path != MANIFEST:
            assert text == before[path]


def test_a_notice_must_be_utf8(tmp_path):
    (tmp_path / "notice").write_bytes(NOTICE.encode("gbk"))
    result = export(tmp_path / "real", "--header", tmp_path / "notice", status=1)
    assert "not UTF-8" in result.stderr


def test_without_clang_format_the_sources_are_the_same_but_for_layout(
    folder, monkeypatch
):
    before = texts(folder)
    monkeypatch.setattr(dslc.export.formatting, "_find_clang_format", lambda: None)
    assert "clang-format was not found" in export(folder).stderr
    path = "op_host/real_tiling.cpp"
    assert texts(folder)[path] != before[path]
    assert tokens(texts(folder)[path]) == tokens(before[path])


@pytest.mark.parametrize(
    ("source", "kind", "options", "status", "words"),
    [
        ("real", "ops-blas", (), 1, "use --as ops-math"),
        ("ccopy", "custom-op", (), 1, "use --as ops-blas"),
        ("reel", "ops-math", (), 1, "real"),
        ("real", "ops-math", ("--soc", "Ascend310P"), 1, "310"),
        ("real", "ops-math", ("--force", "--keep-edits"), 2, "contradict"),
        ("real", "ops-math", ("--family", "copy"), 2, "for --as ops-blas"),
        ("ccopy", "ops-blas", ("--family", "a/b"), 2, "letters, digits"),
        ("real", "ops-math", ("--header", "missing"), 2, "does not exist"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, source, kind, options, status, words):
    result = export(tmp_path / "out", *options, source=source, kind=kind, status=status)
    assert words in result.stderr
    assert not (tmp_path / "out").exists()
