"""A search, on the model, over combinations and timings of faults."""
