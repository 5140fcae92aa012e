"""The search for bugs that nobody has reported: random legal programs, checked and shrunk."""
