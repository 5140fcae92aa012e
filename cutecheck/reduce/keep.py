"""A reduced script as an entry of a ledger."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.base.paths import LEDGER
from cutecheck.base.targets import REQUIREMENTS
from cutecheck.host.gpu import machine
from cutecheck.ledger.entries import header_lines
from cutecheck.reduce.command import Reduced
from cutecheck.reduce.layout import formatted
from cutecheck.reduce.reduction import described
from cutecheck.reduce.span import span_around
from cutecheck.releases.bisect import Trial, Verdict, aloud
from cutecheck.releases.job import tally
from cutecheck.releases.names import Build, Indexed
from cutecheck.releases.script import Script
from cutecheck.releases.symptoms import NUMBERS, PASSING, Kind, Symptom, first_sentence
from cutecheck.results.words import one_line

JUDGE = Path(__file__).with_name("entry_judge.py").read_text()
CONSTANTS = re.compile(r"^ARGUMENTS\b.*?\n\n", re.MULTILINE | re.DOTALL)
SECONDS_TO_JUDGE = 60  # beyond the script's own limit


def entry_path(folder: Path, output: Path) -> Path:
    """The result's name is the bug's."""
    path = folder / f"{output.stem}.py"
    if path.resolve() == output.resolve() or folder.resolve() == output.resolve().parent:
        raise UnableError(f"every script in {folder} must be a known bug: write -o to another folder")
    if output.stem.startswith(("_", ".")):
        raise UnableError(f"a known bug's name can't start as {output.stem} does: give -o another")
    if (LEDGER / path.name).exists() and folder.resolve() != LEDGER:
        raise UnableError(f"{output.stem} is the name of a known bug already: give -o another")
    return path


def keep_entry(reduced: Reduced, path: Path, title: str | None) -> None:
    """It is written for the one release first, which stands if the search for the others is cut short."""
    runner, symptom = reduced.criterion.runner, reduced.criterion.symptom
    release = Indexed(Version(Version(runner.imported.version).base_version), int(runner.imported.cuda[:2]))
    good = reduced.criterion.good
    body = entry_body(reduced.source, symptom, runner.script, good.imported.version if good else "")
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        write_atomically(draft := Path(folder, path.name), body)
        entry = Script([str(draft)], runner.script.settings, runner.script.seconds + SECONDS_TO_JUDGE)
        if (trial := _tried(entry, runner.build)).verdict != Verdict.BAD:
            raise UnableError(f"{path} is not written, since alone in a folder it gives {trial.why}")
        fields = {
            "title": one_line(title or "") or one_line(described(symptom), 100),
            "dsl": f"=={release.version}",
        }
        fields |= {"cuda": f">={release.cuda}", "gpu": _gpu_needed(entry, runner.build)}
        fields |= {"symptom": described(symptom), **_diagnostic(symptom)}
        write_atomically(path, "\n".join([*header_lines(fields), body]))
        print(f"Wrote {path} for {release.version}. Finding the other releases that have it.", flush=True)
        try:
            fields["dsl"], doubt = _span_and_doubt(entry, release)
        except UnableError as error:
            raise UnableError(f"{path} names only {release.version}, since {error}") from error
    write_atomically(path, "\n".join([*header_lines(fields), body]))
    print(f"Wrote {path} for the releases {fields['dsl']}.{doubt}")


def _span_and_doubt(entry: Script, release: Indexed) -> tuple[str, str]:
    judge, unsure = aloud(lambda other: _tried(entry, other)), []

    def noting(other: Indexed) -> Trial:
        trial = judge(other)
        unsure.extend([str(other)] * (trial.verdict == Verdict.UNKNOWN))
        return trial

    span = span_around(release, noting)
    return span, f" It can't tell on {', '.join(sorted(unsure))}." if unsure else ""


def entry_body(source: str, symptom: Symptom, script: Script, good: str = "") -> str:
    """The judge, and then the reduced script as it is. Only a `__future__` import has to move up."""
    ending, output = _patterns(symptom, script)
    settings = {name: value for name, value in script.settings.items() if "{env}" not in value}
    values = {"ARGUMENTS": list(script.arguments[1:]), "SETTINGS": settings, "SECONDS": script.seconds}
    values |= {"ENDING": ending, "OUTPUT": output, "SYMPTOM": described(symptom)}
    constants = "".join(f"{name} = {value!r}\n" for name, value in values.items())
    judge = CONSTANTS.sub(lambda _: f"{constants}\n", JUDGE.partition("\n\n")[2], count=1)
    future = re.compile(r"^from __future__ import .*\n", re.MULTILINE)
    control = f" It is right on DSL {good}." if good else ""
    about = f'"""The reduced script is at the end of this file.{control}"""\n'
    return formatted("\n".join([about, *future.findall(source), judge, future.sub("", source)]))


def _patterns(symptom: Symptom, script: Script) -> tuple[str, str]:
    """For how the script ends, and for what it prints."""
    if script.bad_if:
        return "", script.bad_if.pattern
    if symptom.kind in (Kind.SIGNAL, Kind.HANG):
        return symptom.gist or "no end", ""
    if symptom.kind == Kind.EXIT:
        return f"{symptom.particulars[0]}$", _loosely(symptom.words)
    return "exit status [^0]", _loosely(first_sentence(symptom.words))


def _loosely(words: str) -> str:
    """A pattern for them with any numbers and paths, folded at any space."""
    pieces = [r"\s+".join(map(re.escape, piece.split())) for piece in _lasting_pieces(words)]
    return r"[\s\S]{0,300}?".join(filter(None, pieces))


def _lasting_pieces(words: str) -> list[str]:
    return re.split(f"{PASSING.pattern}|(?<![A-Za-z_\\d]){NUMBERS.pattern}", words[:300])


def _diagnostic(symptom: Symptom) -> dict[str, str]:
    """By which `cutecheck bugs` knows the entry from a pasted error."""
    is_an_error = symptom.kind in (Kind.DIAGNOSTIC, Kind.EXCEPTION, Kind.SIGNAL)
    words = one_line("*".join(_lasting_pieces(first_sentence(symptom.words))))
    return {"diagnostic": words} if is_an_error and len(words.split()) > 2 else {}


def _gpu_needed(entry: Script, build: Build) -> str:
    """None if it shows with the cards hidden. Else only this card's kind is known to do."""
    card = machine().card
    hidden = replace(entry, settings=entry.settings | {"CUDA_VISIBLE_DEVICES": ""})
    if not card or _tried(hidden, build).verdict == Verdict.BAD:
        return "none"
    return [name for name, target in REQUIREMENTS.items() if target.admits(card.capability)][-1]


def _tried(entry: Script, build: Build) -> Trial:
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        results = entry.run(build, Path(folder))
    seen = entry.seen_in(results)
    return seen.against(None) if seen else Trial(Verdict.UNKNOWN, tally(results))
