"""dslc: a Python-embedded language for Ascend vector operators."""
