"""Legal tag sequences, the best of them, and the probability of a span (NumPy)."""
