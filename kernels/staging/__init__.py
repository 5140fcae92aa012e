"""Tiles passed between warps and blocks through the classes of `cutlass.pipeline`."""
