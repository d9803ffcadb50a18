"""Defences on the wire. A guard sees only calls and replies, and never which fault was injected."""
