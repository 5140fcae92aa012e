"""A known bug as `cutecheck bugs` prints it: as lines, as JSON, and as an issue for upstream."""

import os
import re
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from cutecheck.ledger.entries import HEADER, Entry
from cutecheck.ledger.search import DOCSTRING
from cutecheck.ledger.table import RELEASES, as_markdown_text


def fixed_in(entry: Entry) -> str:
    """The first release after its range, or nothing while none is known."""
    ends = [_end_of(within) for within in entry.dsl]
    return max(ends, key=Version) if ends and all(ends) else ""


def _end_of(within: SpecifierSet) -> str:
    if limits := [one.version for one in within if one.operator == "<"]:
        return min(limits, key=Version)
    try:
        bounds = [Version(one.version.removesuffix(".*")) for one in within if one.operator != "!="]
    except InvalidVersion:  # `===` takes any text
        return ""
    later = (name for name in RELEASES if name not in within and all(Version(name) > x for x in bounds))
    return next(later, "")


def releases_of(entry: Entry) -> str:
    if not entry.dsl:
        return "none: it guards a report that no supported release has as a fault"
    is_of_every_build = all(any(cuda in within for within in entry.cuda) for cuda in ("12.9", "13.1"))
    builds = "" if is_of_every_build else f", built for CUDA {' or '.join(map(str, entry.cuda))}"
    return f"{entry.dsl_as_written}{builds}"


def as_json(entry: Entry, release: str) -> dict[str, Any]:
    return {
        "name": entry.name,
        "title": entry.title,
        "symptom": entry.symptom,
        "releases": entry.dsl_as_written,
        "cuda": " or ".join(map(str, entry.cuda)),
        "affected": entry.is_in(release) if release else None,
        "fixed_in": fixed_in(entry),
        "upstream": entry.upstream,
        "workaround": entry.workaround,
        "gpu": entry.gpu,
        "script": str(entry.path),
    }


def as_lines(entry: Entry, release: str) -> list[str]:
    here = f" ({release} {'has it' if entry.is_in(release) else 'does not'})" if release and entry.dsl else ""
    fix = f"in {fixed_in(entry)}" if fixed_in(entry) else "none known" if entry.dsl else "none needed"
    is_near = entry.path.is_relative_to(Path.cwd())
    rows = {
        "symptom": entry.symptom,
        "releases": releases_of(entry) + here,
        "fix": fix,
        "workaround": entry.workaround or "none known",
        "link": entry.upstream or "none",
        "script": os.path.relpath(entry.path) if is_near else str(entry.path),
    }
    return [f"{entry.name}: {entry.title}", *(f"  {name + ':':<12}{text}" for name, text in rows.items())]


def as_issue(entry: Entry, environment: str, answer: str) -> str:
    """`answer` is the script's last line, such as "BUG: it gives 2; right is 3", if the bug showed here."""
    source = entry.path.read_text(encoding="utf-8-sig").replace("\xa0", " ")
    got, _, right = answer.removeprefix("BUG").lstrip(": ").rpartition("; right is ")
    got, right = (got, right) if got else (right, "")
    docstring = DOCSTRING.search(source)
    within = [name for name in RELEASES if entry.is_in(name)]
    without = [name for name in RELEASES if name not in within]
    sections = {
        "Environment": [environment, "" if entry.gpu == "none" else f"It needs a GPU of {entry.gpu}."],
        "Releases": [
            f"Affected: {releases_of(entry)}" + (f", which includes {', '.join(within)}." if within else "."),
            f"Not seen on: {', '.join(without)}." if without else "",
        ],
        "Got": [got or entry.symptom, "" if answer else "That is the known symptom. It was not seen here."],
        "Right, and why": [
            f"Right is {right}." if right else "",
            *(re.split(r"\n(?=\n|Control|Subject)", docstring[1]) if docstring else []),
        ],
        "Workaround": [entry.workaround],
    }
    blocks = [f"# [CuTe DSL] {as_markdown_text(entry.title)}"]
    for heading, paragraphs in sections.items():
        if said := [_paragraph(text) for text in paragraphs if text.strip()]:
            blocks += [f"## {heading}", *said]
    script = HEADER.sub("", source, count=1).strip()
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", script))])
    use = "It exits 1 where the bug shows, 0 where the DSL is right, and 125 where it can't tell."
    return "\n\n".join([*blocks, "## Script", use, f"{fence}python\n{script}\n{fence}"])


def _paragraph(text: str) -> str:
    """All is text but for code in single backticks, which the scripts' prose uses."""
    pieces = re.split(r"((?<![`\\])`[^`]+`(?!`))", " ".join(text.split()))
    shown = "".join(x if place % 2 else _with_its_spaces(x) for place, x in enumerate(pieces))
    return re.sub(r"^(\d*)([#+=.)-])", r"\1\\\2", shown)


def _with_its_spaces(text: str) -> str:
    return re.sub(r"\S+", lambda word: as_markdown_text(word[0]), text)
