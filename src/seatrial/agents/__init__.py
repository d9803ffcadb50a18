"""Apps made of LLM agents, as a subject of the cycle. Everything is seen and done on the wire."""
