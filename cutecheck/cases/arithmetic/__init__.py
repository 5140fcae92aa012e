"""Operators and conversions, on every type and in every form."""
