"""The language-model planner. It proposes, code checks, and trials decide."""
