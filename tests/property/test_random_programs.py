"""Random well-typed programs agree with a NumPy model of the language."""

import pytest
import random_trials
from random_programs import FAMILY
from random_trials import Campaign

from support import A2, A950


@pytest.mark.parametrize("family", range(5))
def test_a_family_of_programs_agrees_with_the_model(family, tmp_path):
    campaign = Campaign(tmp_path)
    campaign.run_family(family)
    assert not campaign.failures, "\n".join(campaign.failures)
    tally = campaign.tally
    assert tally[f"programs on {A950}"] == FAMILY
    assert tally["elements judged exactly"] > 10 * tally["elements left open"]


def test_the_model_notices_a_program_that_means_something_else(tmp_path, monkeypatch):
    write = random_trials.source_of
    monkeypatch.setattr(
        random_trials, "source_of", lambda batch: write(batch).replace(" + ", " - ")
    )
    campaign = Campaign(tmp_path)
    campaign.run([5], A2)
    (failure,) = campaign.failures
    assert "are wrong" in failure
