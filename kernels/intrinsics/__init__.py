"""Calls of `cute.arch` and `cute.math`, many to a kernel."""
