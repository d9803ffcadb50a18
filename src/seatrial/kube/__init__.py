"""Kubernetes as a subject."""
