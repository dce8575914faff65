"""Random programs over arrays, axes and views agree with NumPy."""

import re

import array_trials
import numpy as np
import pytest
from array_programs import FAMILY, array_program
from array_trials import Campaign, calls_of
from index_programs import FIRST, index_program

from support import A2, A950


@pytest.mark.parametrize(
    ("family", "soc"),
    [(0, A2), (1, A950), (2, A2), (3, A950), (5, A2), (500, A950), (501, A2)],
)
def test_programs_agree_with_numpy(family, soc, tmp_path):
    campaign = Campaign(tmp_path)
    campaign.run(range(family * FAMILY, family * FAMILY + 6), [soc])
    assert not campaign.failures, "\n".join(campaign.failures)
    assert campaign.tally[f"programs right on {soc}"] == 6


def test_a_program_that_means_something_else_is_noticed(tmp_path, monkeypatch):
    write = array_trials.source_of
    number = next(n for n in range(FAMILY) if " + " in array_program(n).lines[0])
    monkeypatch.setattr(
        array_trials, "source_of", lambda batch: write(batch).replace(" + ", " - ")
    )
    campaign = Campaign(tmp_path)
    campaign.run([number], [A2])
    (failure,) = campaign.failures
    assert "are wrong" in failure


def test_the_later_programs_reach_indices_scans_sorts_windows_and_loops():
    programs = map(index_program, range(FIRST, FIRST + 300))
    text = "\n".join(line for program in programs for line in program.lines)
    words = """take take_along_axis put_along_axis add_at multiply_at maximum_at
        minimum_at cumsum cumprod cummax cummin sort argsort topk sliding_window_view
        flatnonzero"""
    assert set(words.split()) <= set(re.findall(r"\.(\w+)\(", text))
    assert all(each in text for each in ("while dl.any", "for _ in", "i0] = ", "[i0]"))


def test_the_programs_reach_every_word_and_rank():
    programs = [array_program(number) for number in range(200)]
    text = "\n".join(line for program in programs for line in program.lines)
    words = """sum prod mean var max min any all argmax argmin reshape transpose
        moveaxis swapaxes flip expand_dims broadcast_to slice_axis as_strided
        concatenate stack split pad arange zeros full"""
    assert set(words.split()) <= set(re.findall(r"\.(\w+)\(", text))
    calls = [call for program in programs[1:40] for call in calls_of(program)]
    given = [value for call in calls for value in call.arguments.values()]
    shapes = [value.shape for value in given if isinstance(value, np.ndarray)]
    assert set(map(len, shapes)) == set(range(9))
    assert any(0 in shape for shape in shapes) and any(c.objection for c in calls)
