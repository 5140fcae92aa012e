"""Tensors, pointers, copies and the helpers on layouts."""
