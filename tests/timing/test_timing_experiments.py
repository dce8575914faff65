"""The model against the times that the vendor measured."""

import statistics

import pytest
from experiments import A2, A950, add_experiments, copy_experiments, misranked

from dslc.calling.backends import simulator
from dslc.lowering.chips import find_chip
from dslc.runtime.timing import model_constants


@pytest.fixture(params=(A2, A950), scope="module")
def chip(request):
    return request.param


@pytest.fixture(scope="module")
def rows(chip):
    return {row.name: row for row in add_experiments(chip) + copy_experiments(chip)}


def test_the_experiments_are_reproduced_and_ranked(rows):
    times = {row: row.modelled() for row in rows.values()}
    errors = [abs(time / row.measured - 1) for row, time in times.items()]
    assert statistics.median(errors) <= 0.10
    assert max(errors) <= 0.25
    assert misranked(times) == []


def test_loads_that_bypass_l2_leave_it_to_the_stores(rows, chip):
    matrix = 2 * 8192 * 8192
    cached, bypassed = (rows[name].launch() for name in ("add 4", "add 5"))
    assert cached.hbm_bytes == pytest.approx(3 * matrix, rel=0.01)
    assert bypassed.hbm_bytes == 2 * matrix
    rate = model_constants(simulator().acl, find_chip(chip).arch.number)["hbmRate"]
    assert bypassed.microseconds - bypassed.launch_us >= 2 * matrix / rate / 1000


def test_the_roofline_is_the_launch_and_the_best_measured_rate(rows, chip):
    launch, rate = rows["add 5"].launch(), {A2: 2.15e6, A950: 2.21e6}[chip]
    assert launch.roofline_us == pytest.approx(launch.launch_us + 6 * 8192**2 / rate)
