"""Trials on a real cluster."""
