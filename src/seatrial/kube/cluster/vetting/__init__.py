"""Finds the repairs that would hold trials by pretending, as by swallowing an error."""
