"""The tools with which a language model, or a coding agent, looks into a run and tries its ideas."""
