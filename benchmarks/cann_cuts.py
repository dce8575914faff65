"""Smaller versions of CANN Bench's cases, with shorter leading axes.

A case does not say which of its extents go together, so there are several guesses. The
first that the task's golden accepts is the one to use.
"""

import copy
import itertools
import math

_RELATED = 16  # an axis of at least this part of the first input's may go with it


def is_shape(entry):
    return isinstance(entry, list) and all(isinstance(extent, int) for extent in entry)


def shapes_in(entry):
    if is_shape(entry):
        return [entry]
    return [shape for each in entry or () for shape in shapes_in(each)]


def largest(case):
    return max(map(math.prod, shapes_in(case.input_shapes)))


def cuts(case, most):
    """The guesses, and the whole case. Those near `most` elements come first, and
    last those that keep the first axis."""
    found = {}
    for axes, rule in itertools.product((3, 2, 1), (_same_axis, _weights, _related)):
        shorter = case
        for axis in range(min(axes, len(shapes_in(case.input_shapes)[0]))):
            if largest(shorter) > most:
                shorter = _cut(shorter, axis, most, rule)
        found.setdefault(repr(shorter.input_shapes), shorter)
    found.setdefault(repr(case.input_shapes), case)
    later = range(1, len(shapes_in(case.input_shapes)[0]))
    leading = sorted(found.values(), key=lambda each: max(largest(each), 2 * most))
    return [*leading, *(_cut(case, axis, most, _same_axis) for axis in later)]


def _same_axis(shape, first, axis):
    """Which axes of an input's shape are cut with that axis of the first input."""
    is_weight = len(shape) < len(first) and shape[:1] in (first[-1:], first[1:2])
    return [axis] * (shape[axis : axis + 1] == [first[axis]] and not is_weight)


def _weights(shape, first, axis):
    return [shape.index(first[axis])] if first[axis] in shape and shape != first else []


def _related(shape, first, axis):
    return [axis] * (len(shape) > axis and shape[axis] * _RELATED >= first[axis])


def _cut(case, axis, most, rule):
    """Extents that are multiples of one number stay those multiples of a smaller."""
    first, *others = shapes_in(case.input_shapes)
    divisor = 2 ** math.ceil(math.log2(largest(case) / most))
    extents = (shape[at] for shape in others for at in rule(shape, first, axis))
    common = math.gcd(first[axis], *extents)

    def less(extent):
        if common >= 2 * divisor:
            return extent // common * (common // divisor)
        return max(extent // divisor, min(extent, 2))

    def shortened(entry):
        if not is_shape(entry):
            return entry and [shortened(each) for each in entry]
        axes = [axis] if entry == first else rule(entry, first, axis)
        return [less(n) if at in axes else n for at, n in enumerate(entry)]

    def narrowed(bounds):
        """Indices for the axis stay inside it."""
        is_index = isinstance(bounds, list) and bounds[1:] == [first[axis] - 1]
        return [bounds[0], less(first[axis]) - 1] if is_index else bounds

    shorter = copy.copy(case)
    shorter.input_shapes = shortened(case.input_shapes)
    shorter.value_ranges = [narrowed(bounds) for bounds in case.value_ranges]
    return shorter
