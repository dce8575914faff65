"""Judges what a call wrote against the reference. docs/testing.md has the rules."""

import contextlib
import functools
import itertools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import CompileError
from dslc.lowering.parameters import parameter_name

from ..arrays import convert, is_floating, parts, widen
from ..calling.calls import Call
from ..loading.references import Reference, expected_results, unrounded_results
from ..precision import compare
from .cases import Case, reduces

PRECISIONS = ("auto", "standard", "mere", "exact")

_MERE_THRESHOLDS = {"float32": 2**-13, "float16": 2**-10, "bfloat16": 2**-7}
_MARE_MULTIPLIER = 10
_MERE_FLOOR = 2**-14  # ops-blas adds this to the divisor
_NUDGE = 2.0**-21  # 8 roundings of float32
_TINY_NUDGE = 2.0**-36
_NUDGES = 6
_QUANTISED = ("int8", "uint8")
_EXTREME = 2.0**60  # the square of anything larger is near the end of float32


@attrs.frozen(kw_only=True)
class Verdict:
    """On one output. Errors are taken where result and reference are both finite.

    Only `excused_error` covers the excused elements.
    """

    name: str
    dtype: str
    rule: str  # `exact`, `standard` or `mere`
    elements: int
    wrong: int
    excused: int  # outside the standard, but explained by float32 arithmetic
    max_error: float
    mere: float
    mare: float
    tolerance_used: float  # at most 1 within the standard; 0 under other rules
    excused_error: float  # the largest


class Judge:
    """Knows the right results of one call on NumPy arrays."""

    def __init__(
        self, reference: Reference, call: Call, case: Case, precision: str
    ) -> None:
        self._reference = reference
        self._call = call
        self._case = case
        self._precision = precision
        try:
            self.expected = expected_results(reference, call)
        except CompileError:
            # NumPy refuses some empty arrays. With nothing to judge, that is no loss.
            results = (call.arrays[name] for name in call.written)
            if any(isinstance(array, np.ndarray) and array.size for array in results):
                raise
            self.expected = {}

    def expected_for(self, name: str, actual: NDArray[Any]) -> NDArray[Any]:
        """A length may hang on a close call, which float32 may decide either way."""
        if self.expected[name].shape != actual.shape and self._precision == "auto":
            with contextlib.suppress(CompileError):
                narrow = self._in_float32[name]
                if narrow.shape == actual.shape and not self._has_float64():
                    self.expected[name] = convert(narrow, actual.dtype)
        return self.expected[name]

    def judge(
        self, name: str, actual: NDArray[Any]
    ) -> tuple[Verdict, NDArray[np.intp]]:
        """The verdict on an output, and the flat indices of its wrong elements."""
        expected = self.expected[name]
        at = differing(actual, expected)
        got, wanted = np.ravel(actual)[at], np.ravel(expected)[at]
        rule = self._rule(actual.dtype)
        comparison = compare(got, wanted, exact=rule == "exact")
        relative = _relative_errors(got, wanted)
        wrong, excused = comparison.wrong, np.zeros(at.size, bool)
        if rule == "mere":
            wrong = self._beyond_mere(relative, parts(got).dtype.name)
        elif rule == "exact" and not self._call.moves_only:
            wrong = _differing_but_for_nans(got, wanted)
        if wrong.size and self._precision == "auto" and rule != "mere":
            explained = self._explained(name, at[wrong], got[wrong], wanted[wrong])
            excused[wrong[explained]] = True
            wrong = wrong[~explained]
        if excused.any():
            comparison = compare(got[~excused], wanted[~excused], exact=rule == "exact")
        mere, mare = _mere_and_mare(relative[~excused])
        verdict = Verdict(
            name=name,
            dtype=actual.dtype.name,
            rule=rule,
            elements=actual.size,
            wrong=wrong.size,
            excused=int(excused.sum()),
            max_error=comparison.max_error,
            mere=mere,
            mare=mare,
            tolerance_used=comparison.used if rule == "standard" else 0,
            excused_error=compare(got[excused], wanted[excused], exact=True).max_error,
        )
        return verdict, at[wrong]

    def _rule(self, dtype: np.dtype[Any]) -> str:
        has_tolerance = parts(np.empty(0, dtype)).dtype.name in _MERE_THRESHOLDS
        if self._call.moves_only or self._precision == "exact" or not has_tolerance:
            return "exact"
        asks_mere = self._precision == "auto" and self._case.mere_threshold
        return "mere" if asks_mere or self._precision == "mere" else "standard"

    def _beyond_mere(
        self, relative: NDArray[np.float64], dtype: str
    ) -> NDArray[np.intp]:
        """The outliers; or if the mean is too high, the elements that make it so."""
        limit = self._case.mere_threshold or _MERE_THRESHOLDS[dtype]
        if _mere_and_mare(relative)[0] < limit:
            limit *= self._case.mare_multiplier or _MARE_MULTIPLIER
        return np.flatnonzero((relative >= limit).any(axis=1))

    def _explained(
        self, name: str, at: NDArray[np.intp], got: NDArray[Any], wanted: NDArray[Any]
    ) -> NDArray[np.bool_]:
        """Which of these misses any float32 implementation would be allowed."""
        explained = np.zeros(at.size, bool)
        if self._call.moves_only or self._has_float64():
            return explained
        try:
            narrow = self._pick(self._in_float32, name, at)
            explained[:] = True
            if not self._has_extreme_inputs():  # then an overflow was avoidable
                explained &= np.isfinite(_numbers(narrow)).all(axis=1)
            misses = compare(got, convert(narrow, got.dtype), exact=False).wrong
            explained[misses] = False
            if _numbers(got).shape[1] == 2 and self._has_extreme_inputs():
                # Two products overflow to NaN, or if NumPy fuses one, to an infinity.
                both = np.hstack([_numbers(got), _numbers(narrow)])
                explained |= ~np.isfinite(both).any(axis=1)
            if is_floating(got.dtype) and self._has_many_terms(name):
                with np.errstate(invalid="ignore"):
                    error = np.abs(_numbers(got) - _numbers(wanted))
                explained |= (error <= self._sensitivity(name, at)).all(axis=1)
            if got.dtype.name in _QUANTISED and self._has_many_terms(name):
                is_next = ~explained & (abs(got.astype(int) - wanted) == 1)
                if is_next.any():
                    explained |= is_next & self._is_reached(name, at, got)
        except CompileError:  # the reference cannot work in float32
            explained[:] = False
        return explained

    def _has_float64(self) -> bool:
        dtypes = self._call.binding.dtypes.values()
        return any(dtype.part.name == "float64" for dtype in dtypes)

    def _pick(
        self, results: dict[str, NDArray[Any]], name: str, at: NDArray[np.intp]
    ) -> NDArray[Any]:
        """A result of another length explains nothing."""
        is_alike = results[name].shape == self.expected[name].shape
        return np.ravel((results if is_alike else self.expected)[name])[at]

    def _has_many_terms(self, name: str) -> bool:
        """A reduction has, and so may one tensor that is made from a list."""
        call = self._call
        inputs = (p for p in call.program.tensors if p.role != "out")
        from_list = name == parameter_name(name) and any(p.is_list for p in inputs)
        return from_list or any(map(reduces, call.plan.launches))

    @functools.cached_property
    def _in_float32(self) -> dict[str, NDArray[Any]]:
        return self._evaluate(
            lambda a: a.astype(np.complex64 if a.dtype.kind == "c" else np.float32)
        )

    def _has_extreme_inputs(self) -> bool:
        call = self._call
        inputs = (p for p in call.program.tensors if p.role != "out")
        for array in (call.arrays[name] for p in inputs for name in call.names_of(p)):
            if isinstance(array, np.ndarray):
                sizes = np.abs(_numbers(array))
                if np.any((sizes > _EXTREME) & np.isfinite(sizes)):
                    return True
        return False

    def _sensitivity(self, name: str, at: NDArray[np.intp]) -> NDArray[np.float64]:
        """How far the exact result moves when each input moves by a few roundings.

        A jump does not count: a far smaller nudge must move the result in proportion.
        """

        def nudged(size: float, seed: int) -> NDArray[np.float64]:
            return _numbers(self._nudged(name, at, size, seed))

        exact = nudged(0, 0)
        with np.errstate(invalid="ignore"):
            moved, predicted = (
                np.max([abs(nudged(size, s) - exact) for s in range(_NUDGES)], axis=0)
                * (_NUDGE / size)
                for size in (_NUDGE, _TINY_NUDGE)
            )
            smooth = (moved <= 2 * predicted) & np.isfinite(moved)
        return np.where(smooth, moved, 0)

    def _is_reached(
        self, name: str, at: NDArray[np.intp], got: NDArray[Any]
    ) -> NDArray[np.bool_]:
        """Whether the exact result jumps to `got` when the inputs move a little."""
        moves = itertools.product((_NUDGE, -_NUDGE), range(2 * _NUDGES))
        results = (convert(self._nudged(name, at, *move), got.dtype) for move in moves)
        return np.asarray(np.any([result == got for result in results], axis=0))

    def _nudged(
        self, name: str, at: NDArray[np.intp], size: float, seed: int
    ) -> NDArray[Any]:
        generator = np.random.default_rng(seed)
        results = self._evaluate(
            lambda a: a * (1 + size * generator.choice((-1, 1), a.shape))
        )
        return self._pick(results, name, at)

    def _evaluate(
        self, change: Callable[[NDArray[Any]], NDArray[Any]]
    ) -> dict[str, NDArray[Any]]:
        """The reference's results, with `change` made to each array of floats."""

        def adjust(array: NDArray[Any]) -> NDArray[Any]:
            with np.errstate(all="ignore"):
                return np.asarray(change(array)) if is_floating(array.dtype) else array

        return unrounded_results(self._reference, self._call, adjust)


def differing(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.intp]:
    """The flat indices at which two arrays of one dtype have different bits."""
    bits = f"u{a.itemsize}" if a.itemsize <= 8 else f"V{a.itemsize}"
    return np.flatnonzero(np.ravel(a).view(bits) != np.ravel(b).view(bits))


def _numbers(array: NDArray[Any]) -> NDArray[np.float64]:
    """A row of float64 parts for each element."""
    return widen(parts(array)).astype(np.float64, copy=False)


def _differing_but_for_nans(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.intp]:
    """The bits of a computed NaN are the chip's own business."""
    both = np.isnan(_numbers(a)) & np.isnan(_numbers(b))
    differs = np.zeros_like(both)
    differs.flat[differing(parts(a), parts(b))] = True
    return np.flatnonzero((differs & ~both).any(axis=1))


def _mere_and_mare(relative: NDArray[np.float64]) -> tuple[float, float]:
    counted = relative[np.isfinite(relative) & (relative > 0)]
    return (float(counted.mean()), float(counted.max())) if counted.size else (0, 0)


def _relative_errors(got: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.float64]:
    """As ops-blas has them; infinite where an infinity or a NaN is not matched."""
    ours, theirs = _numbers(got), _numbers(wanted)
    with np.errstate(all="ignore"):
        relative = np.abs(ours - theirs) / (np.abs(theirs) + _MERE_FLOOR)
    same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return np.where(same, 0, np.where(np.isnan(relative), np.inf, relative))
