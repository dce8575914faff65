"""From a kernel's dataflow to instructions with buffers and barriers."""
