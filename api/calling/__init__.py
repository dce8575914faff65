"""Calls a compiled program: its arguments, their place on the device, its launches."""
