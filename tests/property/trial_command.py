"""The command line that the campaigns of random programs share."""

import argparse
import itertools
import logging
import tempfile

from support import SOCS


def parser_for(doc):
    parser = argparse.ArgumentParser(description=doc.partition("\n")[0])
    parser.add_argument("start", type=int)
    parser.add_argument("stop", type=int)
    parser.add_argument("--show", action="store_true", help="print and do not run")
    parser.add_argument("--soc", choices=SOCS, help="one chip only")
    return parser


def run_command(options, source_of, campaign_in, family):
    """Runs a `family` of programs at a time, and returns the exit status."""
    numbers = range(options.start, options.stop)
    if options.show:
        print(*map(source_of, numbers), sep="\n")
        return 0
    logging.getLogger("dslc").setLevel(logging.ERROR)  # many programs earn warnings
    with tempfile.TemporaryDirectory() as folder:
        campaign = campaign_in(folder)
        for _, members in itertools.groupby(numbers, lambda number: number // family):
            own, seen = list(members), len(campaign.failures)
            campaign.run(own, [options.soc] if options.soc else SOCS)
            progress = f"to {own[-1] + 1}: {len(campaign.failures)} failed"
            print(*campaign.failures[seen:], progress, sep="\n", flush=True)
    for what, count in sorted(campaign.tally.items()):
        print(f"{count:12,} {what}")
    return 1 if campaign.failures else 0
