"""Benchmarks of the agents subject."""
