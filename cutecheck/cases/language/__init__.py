"""Programs in the DSL's language, each held against CPython running the same source."""
