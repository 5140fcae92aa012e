"""This machine: its GPUs, its DSL and its processes."""
