"""Tensors, pointers and copies."""
