"""Case files, as ops-blas writes them and as people save them."""

import csv
import io
import math
import re

import pytest
from kit_support import program_of

import dslc
from dslc.testing.case_files import CaseFormat
from dslc.testing.cases import Case, Status, Tensor
from dslc.testing.fills import NULL, Fill

CLEAN = """\
case_name,description,n,incx,incy,alpha,x,y_fill,y_align_offset,random_seed,expect_result
one,连续拷贝,1024,1,1,2.5,INDEX,VALUE_NORM_N999,3,42,ACLBLAS_STATUS_SUCCESS
two,"back, and strided",5,-2,3,-0.25,NULLPTR,RANDOM_1E6,0,0,ACLBLAS_STATUS_INVALID_VALUE
"""
HEADER, ONE, TWO = CLEAN.splitlines()
CASES = [
    Case(
        name="one",
        description="连续拷贝",
        scalars={"n": 1024, "alpha": 2.5, "incx": 1, "incy": 1},
        tensors={
            "x": Tensor("float32", Fill("INDEX")),
            "y": Tensor("float32", Fill("VALUE", (-999,), "NORM"), offset=3),
        },
        seed=42,
    ),
    Case(
        name="two",
        description="back, and strided",
        scalars={"n": 5, "alpha": -0.25, "incx": -2, "incy": 3},
        tensors={
            "x": Tensor("float32", NULL),
            "y": Tensor("float32", Fill("RANDOM", (1e6,))),
        },
        expect=Status.INVALID_VALUE,
    ),
]


def rewritten(change=list, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(map(change, csv.reader(CLEAN.splitlines())))
    return text.getvalue()


SAVED = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "GBK": CLEAN.encode("gbk"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 BE, no BOM": CLEAN.encode("utf-16-be"),
    "Excel's Unicode text": rewritten(delimiter="\t").encode("utf-16"),
    "semicolons": rewritten(delimiter=";"),
    "decimal commas": "sep=;\n" + rewritten(delimiter=";").replace(".", ","),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "lower case": CLEAN.lower(),
    "a header in words": CLEAN.replace(HEADER, HEADER.replace("_", " ").title()),
    "spaces": re.sub(r",(?! )", " , ", CLEAN),
    "columns reversed": rewritten(reversed),
    "an empty last column": CLEAN.replace("\n", ",\n"),
    "comments": f'# a "b, c\n{HEADER}\n  # n,incx\n{ONE}\n"# x, y",,\n{TWO}\n',
    "empty rows": f"\n{HEADER}\n\n{ONE}\n,,,,\n   \n{TWO}\n\n\n",
    "a title": f"saxpy 测试用例,,,\nexported,today\n\n{CLEAN}",
    "two files joined": f"{HEADER}\n{ONE}\n\ufeff{HEADER}\n{TWO}\n",
    "a code fence": f"```csv\n{CLEAN}```\n",
    "typed numbers": CLEAN.replace("1024", "\uff11024.0").replace("-2", "\u22122"),
    "thousands": CLEAN.replace("1024", '"1,024"'),
    "short statuses": CLEAN.replace("ACLBLAS_STATUS_", ""),
}


@pytest.fixture
def read(tmp_path):
    def read(data, source="saxpy"):
        path = tmp_path / "我的 用例.CSV"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return CaseFormat(program_of(source)).read_file(path)

    return read


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form, read):
    assert read(SAVED[form]) == CASES


@pytest.mark.parametrize("rows", [1, 30])
@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("中", "gbk utf-8 utf-16-le utf-32"),
        ("\u22122", "utf-8 utf-8-sig utf-16-le utf-16-be"),
        ("Größe ±5 µs", "cp1252 utf-8 utf-16"),
        ("$%^&*{}<>~~~@@@", "ascii utf-16-le"),
    ],
)
def test_a_few_characters_are_enough_to_tell_the_encoding(text, encodings, rows, read):
    data = "n,incx,incy,alpha,description\n" + f"1,1,1,1,{text}\n" * rows
    for encoding in encodings.split():
        assert read(data.encode(encoding))[-1].description == text


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("1.125", 1.125)],
)
def test_a_number_with_one_meaning(text, value, read):
    assert read(CLEAN.replace("2.5", f'"{text}"'))[0].scalars["alpha"] == value


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("INDEX", "IDNEX", ":2: x: unknown fill `IDNEX`; did you mean `INDEX`?"),
        ("INDEX", "UPPER", ":2: x: unknown fill `UPPER`; a pattern follows a method"),
        ("_NORM_", "_NROM_", ":2: y_fill: unknown word `NROM`"),
        ("_1E6", "_1_2_3", ":3: y_fill: the fill `RANDOM_1_2_3` has too many numbers"),
        ("incy", "inc_z", ":1: unknown column `inc_z` for saxpy; did you mean"),
        ("incy", "incx", ":1: the column `incx` is there twice"),
        ("y_fill", "x_fill", ":2: x_fill: `VALUE_NORM_N999` contradicts"),
        ("_SUCCESS", "_SUCESS", ":2: expect_result: unknown status"),
        ("1024", "", ":2: there is no value for n"),
        ("1024", "1.5", ":2: n: `1.5` is not a whole number"),
        ("1024", "2147483648", ":2: n: `2147483648` is not from"),
        ("1024", "1.05E+06", ":2: n: `1.05E+06` may have been rounded"),
        ("1024", '"12,000"', ":2: n: `12,000` may mean 12 or 12000"),
        ("2.5", '"1,125"', ":2: alpha: `1,125` may mean 1.125 or 1125"),
        ("2.5", '"1,234,5"', ":2: alpha: `1,234,5` is not a number"),
        ("2.5", "#DIV/0!", ":2: alpha: `#DIV/0!` is not a number"),
        ('"back, and strided"', "back, on", ":3: `ACLBLAS_STATUS_INVALID_VALUE`, in"),
        ('strided"', "strided", ":3: a quote is not closed"),
        (",0,ACLBLAS_STATUS_INVALID_VALUE", "", ":3: the row ends before the column"),
        (TWO, f"{TWO}\nTotal,,1029,-1,4,2.25,,,3,42,", ":4: this looks like a row of"),
        (HEADER, f"{ONE}\n{HEADER}", ":1: this looks like a case, but the header is"),
        (HEADER, "", "has no header"),
        (CLEAN, HEADER, "has a header, but no case"),
        (CLEAN, "PK\3\4", "is a workbook or an archive; save it as CSV"),
        (HEADER, f"# dslc case file version 2\n{HEADER}", "of version 2, and this"),
    ],
    ids=lambda text: text[:20],
)
def test_an_error_names_its_row_and_its_cause(old, new, words, read):
    with pytest.raises(dslc.ArgumentError, match=re.escape(words)):
        read(CLEAN.replace(old, new))


def test_one_error_names_every_wrong_row(read):
    with pytest.raises(dslc.ArgumentError, match=r"(?s)CSV:2: .*\n.*CSV:3: "):
        read(CLEAN.replace("ACLBLAS_", "ACL_"))


def test_an_operator_s_shapes_dtypes_and_attributes(read):
    first, second = read(
        "x1_dtype,x1_shape,x2_shape,x1_fill,rtol,equal_nan\n"
        "fp16,2x3,,special,,TRUE\n"
        'ACL_FLOAT,"[4, 5]",[],,inf,0\n',
        "is_close",
    )
    assert (first.name, second.name) == ("line_2", "line_3")
    assert first.tensors == {
        "x1": Tensor("float16", Fill("SPECIAL"), (2, 3)),
        "x2": Tensor("float16", shape=(2, 3)),
        "y": Tensor("bool"),
    }
    assert first.scalars == {"rtol": 1e-5, "atol": 1e-8, "equal_nan": True}
    assert second.tensors["x1"] == Tensor("float32", shape=(4, 5))
    assert (second.tensors["x2"].shape, second.scalars["rtol"]) == ((), math.inf)
    with pytest.raises(dslc.ArgumentError, match="x1_dtype must choose from float16"):
        read("x1_shape\n5\n", "is_close")


def test_a_complex_scalar(read):
    whole = read("n,alpha,incx\n1,1.5-2i,1\n1,(3+0j),1\n", "cscal")
    (parts,) = read("n,alpha_real,alpha_imag,incx\n1,1.5,-2,1\n", "cscal")
    assert [c.scalars["alpha"] for c in (*whole, parts)] == [1.5 - 2j, 3, 1.5 - 2j]
