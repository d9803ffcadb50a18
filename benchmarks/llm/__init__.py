"""Measures language models as planners."""
