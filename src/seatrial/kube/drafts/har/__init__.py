"""Journeys from a HAR recording."""
