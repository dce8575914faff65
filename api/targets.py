"""From the compiler's chip table to the runtime's targets."""

from dslc.runtime.target import Target


def find_target(soc: str | None) -> Target:
    if soc and "950" in soc:
        return Target(
            soc="Ascend950PR_9579",
            arch=3510,
            cores=56,
            ub_bytes=253952,
            mhz=1650,
            l2_mib=128,
        )
    return Target(
        soc="Ascend910B3", arch=2201, cores=40, ub_bytes=196608, mhz=1800, l2_mib=192
    )
