"""Faults that prove compute-sanitizer's tools."""
