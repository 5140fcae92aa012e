"""Start pytest, keep it alive through faults, and record it."""
