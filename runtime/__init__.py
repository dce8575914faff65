"""Builds and runs Ascend C: toolchains, the ACL wrapper and the simulator."""
