"""Says in one sentence what limits a call."""

from dslc.runtime.timing import LaunchTiming, Traffic

from ..calling.describing import counted
from .running import Measurement
from .timeline import costs

_SATURATED = 0.75  # of the time after the launch
_DOMINANT = 0.6
_WORTH_SAYING = 0.1
SHORT_BURST = 128  # bytes; nothing shorter has a published measurement


def modelled_bottleneck(launch: LaunchTiming, chip_cores: int) -> str:
    """Shared resources come first: a pipe that waits for one counts as busy too."""
    running = launch.microseconds - launch.launch_us
    if launch.launch_us >= running:
        return (
            f"Launch overhead: starting {counted(launch.cores, 'core')} takes "
            f"{launch.launch_us / launch.microseconds:.0%} of the time, so only more "
            "work in each call would use the chip better."
        )
    memory = {"HBM": launch.hbm_busy_us, "L2": launch.l2_busy_us}
    level = max(memory, key=memory.__getitem__)
    if memory[level] >= _SATURATED * running:
        return _memory(launch, level, min(memory[level] / running, 1))
    shares = {pipe: busy / running for pipe, busy in launch.busy_us.items()}
    pipe = max(shares, key=shares.__getitem__)
    if shares[pipe] < _DOMINANT:
        return (
            f"Waiting: the busiest pipe, {pipe}, works for only {shares[pipe]:.0%} of "
            "the time after the launch, since loads, compute and stores overlap little "
            "or the cores' shares are uneven."
        )
    if pipe == "V" or shares["V"] >= _SATURATED:
        return _vector(launch, shares["V"])
    if pipe == "S":
        return f"The scalar pipe: it is busy for {_of_the_run(shares[pipe])}."
    return _copies(launch, pipe, shares[pipe], chip_cores)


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


def _of_the_run(share: float) -> str:
    return f"{share:.0%} of the time after the launch"


def _memory(launch: LaunchTiming, level: str, share: float) -> str:
    advice = "only moving fewer bytes would help much"
    if short := list(filter(has_short_bursts, (launch.loads, launch.stores))):
        advice = f"bursts of {_burst_bytes(short[0]):.0f} bytes waste most of it"
    return f"{level} bandwidth: it is in use for {_of_the_run(share)}, and {advice}."


def _vector(launch: LaunchTiming, share: float) -> str:
    vector = [cost for cost in costs(launch) if cost.pipe == "V"]
    sentence = f"The vector pipe: it is busy for {_of_the_run(share)}"
    if total := sum(cost.microseconds for cost in vector):
        top = vector[0]
        place = f" at {top.place}" if top.place else ""
        sentence += f"; {top.name}{place} takes {top.microseconds / total:.0%} of that"
    if (conflicts := launch.bank_conflict_us / launch.busy_us["V"]) >= _WORTH_SAYING:
        sentence += f", and bank conflicts in all cost {conflicts:.0%}"
    return f"{sentence}."


def _copies(launch: LaunchTiming, pipe: str, share: float, chip_cores: int) -> str:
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
    return f"{name}: {pipe} is busy for {_of_the_run(share)}, {cause}."
