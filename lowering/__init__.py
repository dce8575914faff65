"""The compiler: operator source in, Ascend C out."""
