"""The typed IR: host code, kernels as dataflow, and kernels as instructions."""
