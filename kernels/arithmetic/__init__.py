"""Operators and conversions on the DSL's numbers."""
