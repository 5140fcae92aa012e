"""`cute.arch` and `cute.math`: a row for each call, with the PTX that it must become and its reference."""
