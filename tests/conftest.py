"""Settings and fixtures for every test."""

import functools
import gc
import os

import pytest
from hypothesis import settings

from dslc.loading import compiling
from dslc.lowering.passes.verify import verify
from support import SOCS

# A test that wants warnings instead of faults asks for them itself.
os.environ.pop("DSLC_SIM_CHECKS", None)
os.environ.pop("DSLC_VECTOR_API", None)

# Whatever the tests compile is verified after every pass.
compiling.Options = functools.partial(compiling.Options, observe=verify)

# Seeded, and with no deadline, since a first example may start the C++ compiler.
settings.register_profile("dslc", derandomize=True, deadline=None, database=None)
settings.load_profile("dslc")


@pytest.fixture(params=SOCS, scope="session")
def soc(request):
    """Each architecture in turn."""
    return request.param


def pytest_addoption(parser):
    parser.addoption(
        "--update-goldens",
        action="store_true",
        help="rewrite the snapshots of generated text",
    )


def pytest_collection_finish():
    """Spares the garbage collector from going through every module and test again."""
    gc.freeze()
    gc.set_threshold(20_000)
