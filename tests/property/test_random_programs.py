"""Random well-typed programs agree with a NumPy model of the language."""

import re

import pytest
import random_trials
from random_programs import FAMILY, random_program
from random_trials import Campaign, Trial

from support import A2, A950


@pytest.mark.parametrize("family", range(5))
def test_a_family_of_programs_agrees_with_the_model(family, tmp_path):
    campaign = Campaign(tmp_path)
    campaign.run(range(family * FAMILY, (family + 1) * FAMILY))
    assert not campaign.failures, "\n".join(campaign.failures)
    tally = campaign.tally
    assert tally[f"programs on {A950}"] == FAMILY
    assert tally["elements judged exactly"] > 10 * tally["elements left open"]


def test_the_model_notices_a_program_that_means_something_else(tmp_path, monkeypatch):
    write = random_trials.source_of
    monkeypatch.setattr(
        random_trials, "source_of", lambda batch: write(batch).replace("> 0)", "< 1)")
    )
    campaign = Campaign(tmp_path)
    campaign.run([20], [A2])
    (failure,) = campaign.failures
    assert "are wrong" in failure


def test_the_programs_reach_what_is_easy_to_compile_wrongly():
    programs = [random_program(number) for number in range(100)]
    trials = [Trial(p, p.number) for p in programs if not p.is_carrying]
    text = "\n".join(line for program in programs for line in program.lines)
    assert len(trials) < len(programs)
    assert any(t.same and not t.refusal for t in trials)
    assert {bool(t.same) for t in trials if "overlap" in t.refusal} == {True, False}
    assert any(trial.misfit for trial in trials)
    assert any("64 bits" in trial.refusal for trial in trials)
    assert re.search(r"v\d+ \+= ", text) and "dl.float16(" in text
