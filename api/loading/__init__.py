"""From source files to what can run: an `Operator`, or a whole C++ program."""
