"""Snapshots of generated text."""

from pathlib import Path

import pytest


@pytest.fixture
def golden(request):
    """Compares text with a file of golden/; --update-goldens rewrites the file."""

    def compare(name, text):
        path = Path(__file__).parent / "golden" / name
        if request.config.getoption("--update-goldens"):
            path.write_text(text, "utf-8")
        assert text == path.read_text("utf-8")

    return compare
