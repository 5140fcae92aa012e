"""Prove that the suite can fail: plant a fault, and see which depth catches it."""
