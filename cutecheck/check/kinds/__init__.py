"""The kinds of check that many subjects use. A kind that one subject needs lies beside its cases."""
