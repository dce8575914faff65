"""`dslc cache`: how much the build cache holds, and clearing it."""

import attrs
import click

from dslc.runtime import cache
from dslc.runtime.places import cache_root

from . import options
from .output import print_json


def summary(usage: cache.Usage) -> str:
    """What the cache holds, in words."""
    size, limit = usage.bytes / 1e6, cache.limit_bytes() // 10**6
    text = f"entries: {usage.entries:,}, with {size:,.1f} MB of at most {limit:,} MB"
    if usage.damaged:
        text += f"\ndamaged: {usage.damaged:,}, to be built again when next needed"
    return text


@click.command("cache")
@click.option("--clear", is_flag=True, help="Remove every entry first.")
@options.as_json
def command(clear: bool, as_json: bool) -> None:
    """Say how much the build cache holds, or clear it."""
    limit = cache.limit_bytes()
    if clear:
        cache.clear()
    usage = cache.usage()
    if as_json:
        folder = str(cache_root())
        print_json({"folder": folder, **attrs.asdict(usage), "limit_bytes": limit})
    else:
        click.echo(f"{cache_root()}\n{summary(usage)}")
