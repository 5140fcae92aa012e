"""What single instructions and mathematical functions give, in Python's own numbers."""
