"""Runs under compute-sanitizer."""
