"""Layout code that needs no launch."""
