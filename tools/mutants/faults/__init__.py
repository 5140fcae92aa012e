"""The planted faults, a module for each subject. Each module lists its own in `KINDS`."""
