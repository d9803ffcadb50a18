"""Runs edited source in a copy: over the running image or in a new one, and under the app's own tests."""
