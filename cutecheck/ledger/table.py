"""The known bugs by release, as a Markdown table made from their headers."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from cutecheck.ledger.entries import Entry

RELEASES = ("4.3.5", "4.4.2", "4.5.3", "4.6.3", "4.7.1", "4.8.1", "4.9.0", "4.9.1")
# An underscore inside a word is no markup, and titles are full of them.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def ledger_table(entries: Iterable[Entry]) -> str:
    """A row for each script, with an x under each release in its range. Those with no range come last."""
    heading = ["Script", "Title", *RELEASES, "Range", "CUDA", "GPU"]
    rule = ["---", "---", *[":-:"] * len(RELEASES), "---", "---", "---"]
    ordered = sorted(entries, key=lambda entry: (not entry.dsl, entry.name))
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (heading, rule, *map(_row, ordered)))


def no_tripwire_table(entries: Iterable[Entry]) -> str:
    rows = [
        f"| {as_markdown_text(x.name)} | {as_markdown_text(x.no_tripwire)} |\n"
        for x in entries
        if x.no_tripwire
    ]
    return "".join(["| Script | Why it has none |\n", "| --- | --- |\n", *rows])


def _row(entry: Entry) -> list[str]:
    title, link = as_markdown_text(entry.title), quote(entry.upstream, safe=":/?#=&%@+,;")
    marks = ["x" if any(release in within for within in entry.dsl) else "" for release in RELEASES]
    cuda = " or ".join(map(str, entry.cuda))
    scope = [_code(ranges) if ranges else "none" for ranges in (entry.dsl_as_written, cuda)]
    return [as_markdown_text(entry.name), f"[{title}]({link})" if link else title, *marks, *scope, entry.gpu]


def as_markdown_text(words: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def _code(ranges: str) -> str:
    """`===` takes any text as a version, and then a code span can't hold it."""
    return as_markdown_text(ranges) if re.search(r"[`|]", ranges) else f"`{' '.join(ranges.split())}`"
