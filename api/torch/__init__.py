"""Operators as PyTorch custom operators. Needs the extra `torch`."""

import importlib.util

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError(
        "dslc.torch needs PyTorch: pip install torch", name="torch"
    )

from .registry import register

__all__ = ["register"]
