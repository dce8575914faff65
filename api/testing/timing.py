"""How long a case's kernels take: measured on a device, modelled on the simulator."""

import contextlib

from dslc.runtime.acl import Buffer, Event
from dslc.runtime.timing import Recording

from ..operators import Operator
from .cases import Case, prepare
from .running import make_arrays

DEVICE_RUNS = 60  # the task books ask for more than 50
_WARM_UPS = 5


def microseconds(operator: Operator, case: Case) -> float:
    arrays = make_arrays(case, prepare(operator, case))
    call, backend = prepare(operator, case, arrays), operator.machine.backend
    acl, stream = backend.acl, backend.stream
    with contextlib.ExitStack() as held:
        addresses = held.enter_context(call.on_device(arrays))
        if operator.backend == "sim":
            with Recording(acl, dry=True) as recording:
                call.launch_and_wait(addresses)
            return recording.model("warm").microseconds
        workspace = held.enter_context(Buffer(acl, call.plan.workspace_bytes))
        start, end = held.enter_context(Event(acl)), held.enter_context(Event(acl))
        held.callback(stream.synchronize)
        for runs, event in ((_WARM_UPS, start), (DEVICE_RUNS, end)):
            for _ in range(runs):
                call.launch(addresses, stream.handle, workspace.handle)
            event.record(stream)
        stream.synchronize()
        return end.microseconds_since(start) / DEVICE_RUNS
