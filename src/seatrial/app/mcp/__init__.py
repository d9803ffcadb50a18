"""`seatrial mcp`: serves the tools and the proof to a coding agent."""
