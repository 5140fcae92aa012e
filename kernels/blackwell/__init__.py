"""Kernels for Blackwell's instructions."""
