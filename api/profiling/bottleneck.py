"""What limits a call, and how near the call comes to that limit."""

from typing import NamedTuple

from dslc.runtime.timing import LaunchTiming, Traffic

from ..calling.describing import counted
from .running import Measurement
from .timeline import costs

_SATURATED = 0.75  # of the time after the launch
_DOMINANT = 0.6
_WORTH_SAYING = 0.1
SHORT_BURST = 128  # bytes; nothing shorter has a published measurement
_RESOURCES = {
    "HBM": "HBM bandwidth",
    "L2": "L2 bandwidth",
    "V": "the vector pipe",
    "S": "the scalar pipe",
    "MTE2": "the load pipe",
    "MTE3": "the store pipe",
}


class Limit(NamedTuple):
    """What binds a launch, and the time that it would take if nothing else did."""

    name: str
    microseconds: float  # the launch overhead, and the busy time of one resource
    reason: str  # a sentence


def modelled_limit(launch: LaunchTiming, chip_cores: int) -> Limit:
    """Shared resources come first: a pipe that waits for one counts as busy too."""
    running = launch.microseconds - launch.launch_us
    busy = {"HBM": launch.hbm_busy_us, "L2": launch.l2_busy_us}
    resource = max(busy, key=busy.__getitem__)
    is_memory = busy[resource] >= _SATURATED * running
    busy |= launch.busy_us
    if not is_memory:
        resource = max(launch.busy_us, key=busy.__getitem__)
        if busy["V"] >= _SATURATED * running:
            resource = "V"
    name = _RESOURCES[resource]
    if launch.launch_us >= running:
        name, reason = "launch overhead", (
            f"Launch overhead: starting {counted(launch.cores, 'core')} takes longer "
            "than their work, so only more work in each call would use the chip better."
        )
    elif is_memory:
        reason = _memory(launch, name)
    elif busy[resource] < _DOMINANT * running:
        reason = (
            f"Waiting: even {name}, which is the busiest, is often idle, since loads, "
            "compute and stores overlap little or the cores' shares are uneven."
        )
    elif resource == "V":
        reason = _vector(launch)
    elif resource == "S":
        reason = "The scalar pipe: it cannot issue instructions any faster."
    else:
        reason = _copies(launch, resource, chip_cores)
    return Limit(name, launch.launch_us + min(busy[resource], running), reason)


def measured_bottleneck(measurement: Measurement) -> str:
    if measurement.host_us >= _SATURATED * measurement.microseconds:
        return (
            f"The host: it takes {measurement.host_us:,.1f} us to queue a call, so the "
            "kernels may be faster than this time."
        )
    return "Not known: events give only the time; the back end `sim` models the pipes."


def has_short_bursts(traffic: Traffic) -> bool:
    """Whether copies come in many bursts that are shorter than any measured one."""
    return traffic.bursts > traffic.calls and _burst_bytes(traffic) < SHORT_BURST


def _burst_bytes(traffic: Traffic) -> float:
    return traffic.bytes / max(traffic.bursts, 1)


def _memory(launch: LaunchTiming, name: str) -> str:
    advice = "only moving fewer bytes would help much"
    if short := list(filter(has_short_bursts, (launch.loads, launch.stores))):
        advice = f"bursts of {_burst_bytes(short[0]):.0f} bytes waste most of it"
    return f"{name}: {advice}."


def _vector(launch: LaunchTiming) -> str:
    vector = [cost for cost in costs(launch) if cost.pipe == "V"]
    sentence = "The vector pipe"
    if total := sum(cost.microseconds for cost in vector):
        top = vector[0]
        place = f" at {top.place}" if top.place else ""
        sentence += f": {top.name}{place} is {top.microseconds / total:.0%} of its work"
    if (conflicts := launch.bank_conflict_us / launch.busy_us["V"]) >= _WORTH_SAYING:
        sentence += f", and bank conflicts in all cost {conflicts:.0%}"
    return f"{sentence}."


def _copies(launch: LaunchTiming, pipe: str, chip_cores: int) -> str:
    name, traffic = (
        ("Loads", launch.loads) if pipe == "MTE2" else ("Stores", launch.stores)
    )
    size = f"{_burst_bytes(traffic):,.0f} bytes"
    if _burst_bytes(traffic) < SHORT_BURST:
        cause = f"with {counted(traffic.bursts, 'burst')} of only {size} each"
    else:
        cause = (
            f"with bursts of {size} on {launch.cores} of {chip_cores} cores, which "
            "leaves memory bandwidth unused"
        )
    return f"{name}: {pipe} is kept busy {cause}."
