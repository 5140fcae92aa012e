"""What regressed, and what was fixed, between two runs."""

from cutecheck.compare.changes import Comparison
from cutecheck.compare.render import as_markdown, as_text
from cutecheck.compare.rules import compare

__all__ = ["Comparison", "as_markdown", "as_text", "compare"]
