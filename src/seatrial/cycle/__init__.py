"""The six phases, written once for every subject."""
