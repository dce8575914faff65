"""The operator library, written in the language."""
