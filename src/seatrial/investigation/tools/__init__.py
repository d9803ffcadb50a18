"""The tools, one file for each thing that they look at or do."""
