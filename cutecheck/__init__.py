"""Checks a CuTe DSL release against the hardware manual, lane by lane. docs/api.md names the public API."""

__version__ = "0.1.0"
