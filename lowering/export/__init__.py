"""The folders that upstream repositories want, as text by path."""
