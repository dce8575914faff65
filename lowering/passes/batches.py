"""Puts a kernel's stores into the order in which fusion takes them."""

from collections.abc import Iterator

import attrs

from ..ir import scalars
from ..ir.kernel import Kernel, Load, Store, View, in_order, loads_in, through_scratch
from ..ir.scalars import Scalar


def batches(kernel: Kernel) -> Iterator[list[Store]]:
    """Each batch has one shape, and its stores need no order among themselves.

    A loop's totals wait until its tiles are stored. The stores of tiles can then share
    one sweep, which has read an input before it replaces that in place.
    """
    waiting: list[list[Store]] = []
    for store in _lasting(kernel):
        if holds_totals(kernel, store.shape) and not store.join:
            if not waiting or not _fits(store, waiting[-1]):
                waiting.append([])
            waiting[-1].append(store)
            continue
        while any(_must_follow(store, batch) for batch in waiting):
            yield waiting.pop(0)
        yield [store]
    yield from waiting


def holds_totals(kernel: Kernel, shape: Scalar) -> bool:
    """Whether the kernel is a loop, and `shape` has one element, or one a row."""
    if kernel.written is None:
        return False
    rows = scalars.reduced(kernel.written.shape, scalars.ONE, scalars.TRUE)
    return shape in (rows, scalars.shape())


def reads_after(load: Load, store: Store) -> bool:
    return load.view.memory == store.view.memory and load.version > store.version


def _lasting(kernel: Kernel) -> list[Store]:
    """All stores but those that are replaced before their memory is read."""
    read = {(load.view.memory, load.version) for load in loads_in(kernel.values)}
    lasting: list[Store] = []
    replaced: set[View] = set()
    for store in reversed(kernel.stores):
        view = store.view
        if view.strides is None:  # its elements are the same in any shape
            view = attrs.evolve(view, shape=store.shape)
        if (view.memory, store.version + 1) in read:
            replaced = {each for each in replaced if each.memory != view.memory}
        if view not in replaced:
            lasting.append(store)
        replaced.add(view)
    return lasting[::-1]


def _fits(store: Store, batch: list[Store]) -> bool:
    return store.shape == batch[0].shape and not _must_follow(store, batch)


def _must_follow(store: Store, batch: list[Store]) -> bool:
    loads = list(loads_in(in_order([store.value], through_scratch)))
    return any(
        earlier.view.memory == store.view.memory
        or any(reads_after(load, earlier) for load in loads)
        for earlier in batch
    )
