"""What regressed, and what was fixed, between two runs."""

from cutecheck.results.compare.changes import Comparison
from cutecheck.results.compare.render import as_markdown, as_text
from cutecheck.results.compare.rules import compare

__all__ = ["Comparison", "as_markdown", "as_text", "compare"]
