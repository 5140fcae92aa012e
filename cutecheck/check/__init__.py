"""What a case and a check are, and how one is compiled, launched, compared and diagnosed."""
