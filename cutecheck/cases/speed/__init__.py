"""The benchmark's memory-bound kernels, as cases like any other."""
