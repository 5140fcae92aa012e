"""The ledger: the known bugs, each of which is a script with a header."""
