"""`cutecheck reduce`: a smaller script that fails in the same way."""
