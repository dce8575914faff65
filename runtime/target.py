"""The facts about a chip that a build needs."""

import attrs


@attrs.frozen(kw_only=True)
class Target:
    """One SoC, as the caller's chip table describes it."""

    soc: str
    arch: int  # the value of __NPU_ARCH__
    cores: int  # vector cores
    ub_bytes: int  # the whole UB, before the share that the runtime keeps back
    mhz: int
    l2_mib: int
    hbm_percent: int = 100  # of the usual rate for its architecture
