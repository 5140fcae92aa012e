"""Measure which of the DSL's names the suite reaches."""
