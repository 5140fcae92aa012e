"""The stored record of a run, and its views."""
