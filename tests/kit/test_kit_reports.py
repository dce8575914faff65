"""What a run says of itself: its gaps, its figures, and the user's own text."""

import csv

import pytest
from kit_support import PLANTED, SAMPLES, planted, run_row
from markdown_it import MarkdownIt

from dslc.testing import check, parametrize
from dslc.testing.suite import Suite
from support.operators import cli, cli_json, load

DOUBLE = f"{PLANTED}:wrong_in_one_mode"  # right in its default mode
TEXTS = [
    ("=1+1|x", "a|b </table><b>x</b> `q` [l](u) ![i](u) &lt; \\| \\"),
    ("two\nlines", '*/ "q" , ${x}\n# more\n```\n**b** _i_ ~~s~~'),
    ("it's $(x)", "@SUM(1)"),
    ("+1", "-1 is backwards"),
    ("'=quoted", "#1"),
    ("'plain'", "``` <!-- c -->"),
]


@pytest.fixture
def awkward(tmp_path):
    with open(path := tmp_path / "awkward.csv", "w", newline="") as file:
        rows = [(*texts, 5) for texts in TEXTS]
        csv.writer(file).writerows([("case_name", "description", "x_shape"), *rows])
    return path


def rendered(path):
    """The tokens of a report, and each table row as the text that a reader sees."""
    tokens, rows = MarkdownIt("js-default", {"html": True}).parse(path.read_text()), []
    for token in tokens:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and token.level > 2:
            rows[-1].append("".join(child.content for child in token.children))
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    return kinds, rows


@pytest.mark.parametrize(
    ("source", "status"), [("wrong_in_one_mode", 0), ("wrong_if_all_negative", 1)]
)
def test_text_stays_text_in_a_report(source, status, awkward, tmp_path):
    report = tmp_path / "r.md"
    arguments = (f"{PLANTED}:{source}", "--cases", awkward, "--report", report)
    cli("test", *arguments, status=status)
    kinds, rows = rendered(report)
    assert not kinds & {"html_inline", "html_block", "link_open", "image", "em_open"}
    shown = [tuple(row[:2]) for row in rows[-len(TEXTS) :]]
    assert shown == [tuple(" ".join(t.split()) for t in pair) for pair in TEXTS]


def test_written_text_is_no_formula_and_reads_back_the_same(awkward, tmp_path):
    cli("test", DOUBLE, "--cases", awkward, "--write-cases", out := tmp_path / "o.csv")
    with open(out, newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    for path in (awkward, out):
        cases = Suite(load(DOUBLE)).format.read_file(path)
        assert [(case.name, case.description) for case in cases] == TEXTS


def test_a_line_inside_quotes_is_no_comment(tmp_path):
    text = 'case_name,description,x_shape\na,"see\n#12",5\nb,"two",6\nc,x,7\n'
    (path := tmp_path / "cases.csv").write_text(text)
    cases = Suite(load(DOUBLE)).format.read_file(path)
    assert [case.description for case in cases] == ["see\n#12", "two", "x"]


def test_rows_that_start_with_a_hash_are_counted(tmp_path):
    text = '# title\ncase_name,x_shape\n#1,5\n"#2\nand more",6\nthird,7\n'
    (path := tmp_path / "cases.csv").write_text(text)
    words, arguments = "rows skipped for starting with #: 2", (DOUBLE, "--cases", path)
    assert words in cli("test", *arguments, "--report", tmp_path / "r.md").stdout
    assert words in (tmp_path / "r.md").read_text()
    assert words in cli("test", *arguments, "--write-cases", tmp_path / "o.csv").stdout
    assert cli_json("test", *arguments)["operators"][0]["commented"] == 2
    assert words in str(check(load(DOUBLE), path))
    with pytest.warns(UserWarning, match=words):
        parametrize(load(DOUBLE), path)


def test_excused_elements_stand_apart(tmp_path):
    path = tmp_path / "r.md"
    cli("test", f"{SAMPLES}:sqrt_grad", "-k", "limits", "--report", path)
    rows = rendered(path)[1]
    at = next(n for n, row in enumerate(rows) if row[0] == "Output")
    figures = dict(zip(rows[at], rows[at + 1], strict=True))
    assert int(figures["Excused"]) > 0 and figures["Wrong"] == "0"
    assert float(figures["MARE"]) <= 2**-10 and float(figures["Tolerance used"]) <= 1
    assert rows[-1][-1] == f"pass, {figures['Excused']} excused"
    assert ["float32_limits_1", "z", figures["Excused"]] in [row[:3] for row in rows]


def test_the_tolerance_used_is_a_share_of_the_standard_s_bound():
    row = "x_shape=1 x_fill=VALUE_0.5"
    outcome = run_row(load(DOUBLE), row, reference=lambda x: 2 * x + 2**-9)
    bound = 2**-16 + 2**-10 * (1 + 2**-9)
    assert outcome.verdicts[0].tolerance_used == pytest.approx(2**-9 / bound)
    assert not outcome.passed


def test_a_run_that_stays_on_one_tile_is_no_plain_pass(tmp_path):
    words, tiny = "no case reaches a second tile or core", f"{SAMPLES}:tiny"
    assert f"but {words}" in cli("test", tiny, "--report", tmp_path / "r.md").stdout
    assert f"**Passed, but {words}**" in (tmp_path / "r.md").read_text()
    assert cli_json("test", tiny, "-k", "plain")["operators"][0]["gap"] == words
    for function in (check, parametrize):
        with pytest.warns(UserWarning, match=words):
            function(load(tiny))


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda x: x[0], ["shape (3,), where the operator has (2, 3)", "`y.shape ="]),
        (lambda x: (x[0], x), ["(3,) and shape (2, 3), where the", "as a tuple"]),
    ],
)
def test_a_reference_of_another_shape(reference, words):
    operator = planted("wrong_in_one_mode")
    problem = run_row(operator, "x_shape=2x3", reference=reference).problem
    assert all(each in problem for each in words)
    assert ("tuple" in problem) == ("tuple" in words[1])
