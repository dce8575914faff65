"""Turns the short form into the staged one: every load and store gets a queue."""

import attrs

from ..ir.kernel import Kernel, Queue


def stage(kernel: Kernel, buffers: int) -> Kernel:
    loads = tuple(
        (
            load
            if load.queue
            else attrs.evolve(
                load,
                queue=Queue(
                    f"{load.access.view.name}_in",
                    load.value.dtype,
                    buffers,
                    load.value.span,
                ),
            )
        )
        for load in kernel.loads
    )
    stores = tuple(
        (
            store
            if store.queue
            else attrs.evolve(
                store,
                queue=Queue(
                    f"{store.access.view.name}_out",
                    store.value.dtype,
                    buffers,
                    store.span,
                ),
            )
        )
        for store in kernel.stores
    )
    return attrs.evolve(kernel, loads=loads, stores=stores)
