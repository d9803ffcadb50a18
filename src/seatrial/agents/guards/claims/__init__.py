"""The rules by which `cross-check` compares a reply with its request. They are heuristics."""
