"""Random legal programs, for the hunt and for a fixed sample of the suite."""
