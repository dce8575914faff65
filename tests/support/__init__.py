"""Helpers that tests of several areas share."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
A2 = "Ascend910B3"
A950 = "Ascend950PR"
SOCS = (A2, A950)
