"""How many of the bugs between programs get a proven repair, from the rules or from a language model."""
