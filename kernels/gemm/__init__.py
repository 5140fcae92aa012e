"""Whole products."""
