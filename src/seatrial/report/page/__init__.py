"""The HTML report: one file, which asks for no other."""
