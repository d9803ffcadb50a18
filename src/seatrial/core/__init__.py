"""The words of the cycle, and the pure functions that judge them."""
