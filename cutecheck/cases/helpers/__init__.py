"""The contracts of the helpers in `cutlass.utils`."""
