"""Runs the same scenarios on the model and on the lab, and counts how often their verdicts agree."""
