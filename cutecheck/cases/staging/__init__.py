"""The pipelines of `cutlass.pipeline`: their states, their barriers, and the data that they pass."""
