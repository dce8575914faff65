"""aclblasCcopy on 1,200 cases, through its C function and against Netlib."""

from collections import Counter
from pathlib import Path

import pytest

from dslc.testing import check
from dslc.testing.case_files import CaseFormat
from support import A950, netlib
from support.operators import cli_json, load

CASES = Path(__file__).with_name("ccopy_cases.csv")


def test_the_file_has_the_categories_of_the_design():
    cases = CaseFormat(load("ccopy", A950).program).read_file(CASES)
    assert Counter(case.name.partition("_")[0] for case in cases) == {
        "basic": 8,
        "sizes": 38,
        "strides": 36,
        "fills": 12,
        "alignment": 5,
        "boundaries": 7,
        "extended": 894,
        "performance": 200,
    }


def test_every_case_agrees_with_netlib():
    report = check(load("ccopy", A950), CASES, reference=netlib.copy)
    assert len(report.outcomes) == 1200
    rules = {v.rule for outcome in report.outcomes for v in outcome.verdicts}
    assert rules == {"exact"}
    assert {kernel.layout for kernel in report.unreached} <= {"dense"}


@pytest.mark.parametrize("rest", ["n=5 incx=1 incy=1", "n=-1 incx=0 incy=0 x=NULLPTR"])
def test_null_handle(rest, soc):
    row = f"{rest} expect_result=ACLBLAS_STATUS_HANDLE_IS_NULLPTR"
    assert cli_json("test", "ccopy", "--soc", soc, "--row", row)["passed"]
