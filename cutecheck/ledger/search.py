"""Answer "is this known?" for some words, a DSL name, an upstream number, or a pasted error."""

import keyword
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from cutecheck.ledger.diagnostics import pointed_to, resembling
from cutecheck.ledger.entries import Entry

UPSTREAM = re.compile(
    r"(?:(?:issue|pr|pull request) *#? *|#|([\w./:-]+?)(?:#|/issues/|/pull/))?(\d+)(?:[/#?]\S*)?"
)
DOCSTRING = re.compile(r'^"""(.*?)"""', re.MULTILINE | re.DOTALL)
NAME = re.compile(r"[^\W_]\w*")
CODE_NAME = re.compile(r"\b(?:cute|cutlass)\.[\w.]+|\b[a-z]+_\w+|\b[A-Z][a-z]+[A-Z]\w*")
ENDING = re.compile(r"(?<=\w{3})(?:ing|e?d|(?<!s)e?s|e)$")
FILLERS = set(
    """a about after an and any are as at be bug but by can cute cutlass did do does dsl for from get gets
    give gives got has have how i if in inside into is issue it its known my no not of on or py so t that the
    then there this to using was what when where which why will with wrong result results incorrect""".split()  # noqa: SIM905
)
SIGNALS = {"sigabrt", "sigsegv", "sigfp"}  # as stems
# How much it means that a word is in each part of a script.
HEADLINE, PROSE, CODE = 3.0, 1.5, 1.0
LEAST_SHARE = 0.7  # of a query's words, the rare ones counting for more, that a hit must have
MOST_USERS = 20  # a name in the code of more scripts, such as `cute.compile`, tells none from another
MOST_WORDS = 40  # any more are a log, in which some words of any entry can be found


@dataclass(frozen=True)
class _Indexed:
    entry: Entry
    weights: dict[str, float]  # by term


def search(entries: Iterable[Entry], query: str, release: str = "") -> list[Entry]:
    """The best first. Of hits that are as good, those of this release go before the others."""
    ordered = sorted(entries, key=lambda entry: (not (release and entry.is_in(release)), not entry.dsl))
    query = query.strip()
    named = query.rpartition("/")[2].removesuffix(".py").lower()
    if exact := [entry for entry in ordered if entry.name.lower() == named]:
        return exact
    if number := UPSTREAM.fullmatch(query.lower()):
        project = (number[1] or "").partition("://")[2] or number[1] or ""
        link = re.compile(rf"{re.escape(project)}/(?:\w+/)?{number[2]}(?:[/#?].*)?$")
        return [entry for entry in ordered if link.search(entry.upstream.lower())]
    return pointed_to(ordered, query) or resembling(ordered, query) or _by_words(ordered, query)


def _by_words(entries: list[Entry], query: str) -> list[Entry]:
    names = {name.lower() for name in NAME.findall(query)}
    terms = {_stem(name) for name in names - FILLERS or names & set(keyword.kwlist)}
    if not 0 < len(terms) <= MOST_WORDS:
        return []
    indexed = list(map(_index, entries))
    counts = {term: sum(term in one.weights for one in indexed) for term in terms}
    rarity = {term: math.log(1 + len(indexed) / max(count, 1)) for term, count in counts.items()}
    scored = []
    for one in indexed:
        found = terms & one.weights.keys()
        share = sum(rarity[term] for term in found) / sum(rarity.values())
        stands_out = any(one.weights[term] > CODE or counts[term] <= MOST_USERS for term in found)
        if share >= LEAST_SHARE and stands_out:
            scored.append((round(sum(rarity[term] * one.weights[term] for term in found), 6), one.entry))
    return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])]


def _index(entry: Entry) -> _Indexed:
    source = entry.path.read_text(encoding="utf-8-sig")
    docstring = DOCSTRING.search(source)
    prose = [entry.workaround, *entry.diagnostic, *entry.lookalike, entry.upstream.partition(".com/")[2]]
    # Of its code, only what looks like a name of the DSL's: the rest is the same plumbing in every script.
    code = {_stem(name) for found in CODE_NAME.findall(source) for name in found.lower().split(".")}
    weights = dict.fromkeys(code, CODE)
    weights |= dict.fromkeys(_terms(" ".join([*prose, docstring[1] if docstring else ""])), PROSE)
    weights |= dict.fromkeys(_terms(f"{entry.name} {entry.title} {entry.symptom}"), HEADLINE)
    return _Indexed(entry, weights)


def _terms(text: str) -> set[str]:
    """`make_ptr` is found by its whole name, and by `ptr`."""
    names = NAME.findall(text.lower())
    terms = {_stem(part) for name in names for part in (name, *name.split("_"))}
    return terms | {"crash"} if terms & SIGNALS else terms


def _stem(word: str) -> str:
    return ENDING.sub("", word)
