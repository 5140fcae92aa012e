"""A comparison as plain text and as Markdown: a few examples of each cause, however many it has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cutecheck.results.compare.changes import Comparison, Section
from cutecheck.results.record import Results
from cutecheck.results.verdict import verdict
from cutecheck.results.words import counted, one_line

MOST_CAUSES, MOST_EXAMPLES = 20, 5  # of a regression
MOST_CAUSES_OF_A_NOTE, MOST_EXAMPLES_OF_A_NOTE = 8, 3


@dataclass
class Item:
    text: str
    count: int = 0
    examples: list[str] = field(default_factory=list)
    instance: str = ""  # the first member's own reason, where `text` masks some of it

    @property
    def rest(self) -> str:
        return f"and {self.count - len(self.examples):,} more" if self.count > len(self.examples) else ""


@dataclass
class Block:
    title: str
    items: list[Item]
    rest: str = ""
    is_alarm: bool = False


def outline(comparison: Comparison) -> list[Block]:
    """What every form of the report says, the worst first."""
    blocks = [
        *map(_block, comparison.sections()),
        Block("Why this can't be a clean result", _items(comparison.problems), is_alarm=True),
        Block("Notes", _items(comparison.notes)),
    ]
    return sorted((block for block in blocks if block.items), key=lambda block: not block.is_alarm)


def describe(run: Results) -> str:
    target = f" for {run.environment.target}" if run.environment.target else ""
    return one_line(f"DSL {run.environment.dsl or 'unknown'}{target}, {run.started}. {verdict(run)}")


def as_text(comparison: Comparison) -> str:
    """The verdict comes last, where a terminal leaves it in sight."""
    lines = [f"old: {describe(comparison.old)}", f"new: {describe(comparison.new)}"]
    for block in outline(comparison):
        lines += ["", block.title, *_text_lines(block)]
    return "\n".join([*lines, "", comparison.verdict])


def as_markdown(comparison: Comparison) -> str:
    lines = [f"## cutecheck: {comparison.headline}", ""]
    lines += [_code(comparison.why), ""] if comparison.why else []
    lines += [f"- old: {_code(describe(comparison.old))}", f"- new: {_code(describe(comparison.new))}"]
    for block in outline(comparison):
        lines += ["", f"### {block.title}", "", *_markdown_lines(block)]
    return "\n".join(lines) + "\n"


def _text_lines(block: Block) -> Iterator[str]:
    for item in block.items:
        yield f"  {item.count:,} alike: {item.text}" if item.count > 1 else f"  {item.text}"
        if item.instance:
            yield f"    such as: {item.instance}"
        yield from (f"      {line}" for line in (*item.examples, item.rest) if line)
    if block.rest:
        yield f"  {block.rest}"


def _markdown_lines(block: Block) -> Iterator[str]:
    for item in block.items:
        yield f"- **{item.count:,} alike:** {_code(item.text)}" if item.count > 1 else f"- {_code(item.text)}"
        if item.instance:
            yield f"  - such as: {_code(item.instance)}"
        yield from (f"  - {line}" for line in (*map(_code, item.examples), item.rest) if line)
    if block.rest:
        yield f"- {block.rest}"


def _code(line: str) -> str:
    """A code span, in which no markup, HTML or @mention is live."""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _block(section: Section) -> Block:
    causes = MOST_CAUSES if section.is_regression else MOST_CAUSES_OF_A_NOTE
    examples = MOST_EXAMPLES if section.is_regression else MOST_EXAMPLES_OF_A_NOTE
    items = [
        Item(
            one_line(group.cause) or "no reason was given",
            len(group.members),
            [one_line(str(change)) for change in group.members[:examples]],
            "" if group.members[0].cause == group.cause else one_line(group.members[0].cause),
        )
        for group in section.groups[:causes]
    ]
    others = section.groups[causes:]
    rest = (
        f"and {sum(len(group.members) for group in others):,} more, of {counted(len(others), 'other cause')}"
    )
    return Block(section.title, items, rest if others else "", section.is_regression)


def _items(lines: list[str]) -> list[Item]:
    return [Item(one_line(line)) for line in lines]
