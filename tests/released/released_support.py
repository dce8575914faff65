"""What the released commit, 2551338, wrote or promised.

Each file of stored/ was made with that commit, and is never refreshed: a test that
fails here has found a break for someone who depends on the release.
"""

import shutil
from pathlib import Path

import ml_dtypes
import numpy as np

STORED = Path(__file__).with_name("stored")


def copy_stored(folder, *patterns):
    for pattern in patterns:
        for path in STORED.glob(pattern):
            shutil.copy(path, folder)


def keywords(call):
    """The arguments that `x=float16:2x8 n=5` spells. Tensors hold ones, and an output
    with no shape only chooses the dtype."""
    found = {}
    for word in call.split():
        name, value = word.split("=")
        if not value[0].isalpha():
            found[name] = float(value) if "." in value else int(value)
            continue
        dtype, _, shape = value.partition(":")
        dtype = getattr(ml_dtypes, dtype, dtype)
        if shape:
            found[name] = np.ones(tuple(map(int, shape.split("x"))), dtype)
        else:
            found.setdefault("dtype", dtype)
    return found


def fields(value, path=""):
    """The JSON type at each path within `value`. The items of a list share a path."""
    kinds = {int: "number", float: "number", type(None): "null"}
    yield f"{path or '.'} {kinds.get(type(value), type(value).__name__)}"
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
