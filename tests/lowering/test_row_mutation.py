"""Deletes each sync of the leaves that sort and scan: the checker must object."""

import numpy as np
from lowering_support import operator, save
from test_mutation import Mutants

from support import A2, A950

HEADERS = ("dslc_sort.h", "dslc_ranker.h", "dslc_scan.h")
BODY = """
    y.assign(dl.topk(x, min(x.shape[-1], 700))[1])
    z.assign(dl.cumsum(x, -1))
"""
PARAMETERS = "x: dl.In[dl.int32], y: dl.Out[dl.int64], z: dl.Out[dl.int32]"


def calls():
    """Small keys have scores, and the others are sorted by halves."""
    rng = np.random.default_rng(0)
    for shape in [(40, 17), (1, 1301)]:
        for most in (99, 2**31):
            yield (rng.integers(-most, most, shape, np.int32),)
    yield (np.zeros((1, 17001), np.int32),)  # the scan needs totals


def test_every_sync_is_needed_on_some_chip(tmp_path):
    """On A2 some instructions hold a wait of their own, which the 950's lack."""
    source = save(tmp_path, operator(BODY, PARAMETERS))
    sites, killed = set(), set()
    for soc in (A950, A2):
        mutants = Mutants(source, soc, calls)
        mutants.run()
        for number, site in enumerate(mutants.sites):
            if site.startswith(HEADERS) and site not in killed:
                sites.add(site)
                killed.update([site] * mutants.faults(number))
    assert len(sites) > 50
    assert not sites - killed, "\n".join(sorted(sites - killed))
