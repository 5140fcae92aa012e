"""Witnesses of how a jitted function is compiled, called, launched, exported and cached."""
