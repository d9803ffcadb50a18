"""Outages that real services have had, each as a small system with a sound twin."""
