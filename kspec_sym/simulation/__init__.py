"""Random matrices, and their comparison with a law."""
