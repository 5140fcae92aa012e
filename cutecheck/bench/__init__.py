"""Kernels, launches and compiles, each timed beside a peer that the DSL doesn't change."""
