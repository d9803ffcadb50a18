"""Experiments on a running namespace, with its own traffic."""
