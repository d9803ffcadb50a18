"""One file a role: its typed answer, what it is told, and the checks that its answer must pass."""
