"""Names outside the vendor's pages behave as its source says."""

import functools

import numpy as np
import pytest
from sim_harness import run_kernel

from support import A2
from support.programs import run_cpp

run = functools.partial(run_kernel, "names.asc")
X = np.arange(1024, dtype=np.float32)


def test_a_veccalc_queue_orders_loads_with_stores_and_not_with_v(soc):
    assert np.array_equal(run("veccalc_queue", soc, 0).result("f4")[:128], X[:128])
    fault = run("veccalc_queue", soc, 1).fault
    assert fault["kind"] == "race"
    assert "VECCALC queue" in fault["details"]["buffer"]
    assert np.array_equal(run("veccalc_queue", soc, 2).result("f4")[:128], 2 * X[:128])


def test_a2_takes_a_signed_mask():
    y = run("signed_mask", A2).result(np.float32)
    assert np.array_equal(y[:64], np.where(X > 20, X, -1)[:64])


def test_a2_takes_the_types_that_only_debug_builds_refuse():
    x = np.arange(64, dtype=np.float32)
    y = run("types_of_release_builds", A2, 0, x=x).result(np.float32)
    assert np.array_equal(y[:64], np.where((x > 20) & (x < 40), x, -1))
    assert "gathers no 8-bit" in run("types_of_release_builds", A2, 1).fault["message"]


def test_an_element_of_halves_casts_to_float(soc):
    assert run("cast_of_an_element", soc).result(np.float32)[0] == -2.5


def test_barrier_orders_no_pipes(soc):
    assert run("barrier_for_a_flag", soc).kind == "race"


def test_scalar_functions(soc):
    root = np.sqrt(X[10])
    expected = [root, np.float16(root), root, 3, 3, 2.5, 10, 2.5, 10]
    assert list(run("scalars", soc).result(np.float32)[:9]) == expected


def test_default_strides(soc):
    assert np.array_equal(run("default_strides", soc).result("f4")[:16], X[:16])


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_host_code_keeps_the_standard_librarys_sqrt_and_abs(order):
    headers = ["<cmath>", "<math.h>", '"kernel_operator.h"'][::order]
    source = "".join(f"#include {header}\n" for header in headers) + """
        #include <cstdio>
        using namespace std;
        int main() {
            printf("%f %f %f %f %f %f %d", sqrt(10), std::sqrt(10L), sqrt(10u),
                   sqrt(10.f), sqrt(10.), abs(-2.5f), abs(-3));
        }
    """
    printed = [float(word) for word in run_cpp(source).stdout.split()]
    assert printed == pytest.approx([*[10**0.5] * 5, 2.5, 3], abs=1e-6)
