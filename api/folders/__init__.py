"""Builds a hand-written operator's folder, and runs it in a child process."""
