"""The hunt's steps. They run in processes that have the DSL imported."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cutecheck.host.dsl import why_host_code_cannot_run
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import run_isolated
from cutecheck.host.release import Release, release
from cutecheck.hunt.findings import REFUSED, RIGHT, Failure, Outcome, Signature, Tally
from cutecheck.hunt.forks import judged
from cutecheck.hunt.rules import Finding, Rules, with_rule
from cutecheck.hunt.shrink import Drawn, shrink
from cutecheck.hunt.stream import FEW, Stream
from cutecheck.hunt.subjects import SUBJECTS, Subject
from cutecheck.ledger.entries import Entry


def survey(names: Sequence[str]) -> tuple[Release, list[Stream], dict[str, str]]:
    """The release, the subjects that can run here, and why the others can't."""

    def lack(needs: str) -> str:
        return why_host_code_cannot_run() if needs == "host" else needs and machine().lacks(needs)

    not_run = {name: why for name in names if (why := lack(SUBJECTS[name].needs))}
    subjects = [SUBJECTS[name] for name in dict.fromkeys(names) if name not in not_run]
    return release(), [Stream(x, x.method.batch, _owed(x, Tally())) for x in subjects], not_run


def search(
    name: str, seed: int, indices: range, seconds: float, entries: list[Entry]
) -> tuple[Tally, list[Failure]]:
    """Tries cases, in whole batches, until the time is up."""
    subject, rules, tally, failures = SUBJECTS[name], Rules(entries), Tally(), []
    method, started, cpu_before = subject.method, time.monotonic(), _cpu_seconds()
    batches = judged(method, indices, lambda index: subject.case(seed, index)[0])
    with contextlib.closing(batches):
        for index, outcome in zip(indices, _counted(subject, batches), strict=False):
            operation = subject.operation(index)
            tally.tried[operation] += 1
            if outcome.kind == RIGHT:
                tally.right[operation] += 1
            else:
                case = subject.case(seed, index)[0]
                if not outcome.failed:
                    tally.refused[operation] += 1
                if known := _known(rules, subject, operation, case, outcome):
                    tally.known[known] += 1
                elif outcome.failed:
                    tally.failed[operation] += 1
                    failures.append(_failure(subject, index, case, outcome))
            may_stop = index + 1 >= _owed(subject, tally) and not tally.tried.total() % method.batch
            if may_stop and time.monotonic() > started + seconds:
                break
    tally.seconds, tally.cpu_seconds = time.monotonic() - started, _cpu_seconds() - cpu_before
    return tally, failures


def shrink_to_script(
    failure: Failure, seed: int, seconds: float, entries: list[Entry]
) -> tuple[Failure, str]:
    """A simpler case counts only if it fails in the same way, and is no known bug."""
    from cutecheck.export import script_for

    subject, rules, deadline = SUBJECTS[failure.subject], Rules(entries), time.monotonic() + seconds
    method, outcome = subject.method, failure.outcome

    def first_failing(cases: Sequence[Any]) -> int | None:
        nonlocal outcome
        with contextlib.closing(judged(method, cases)) as batches:
            for place, own in enumerate(_counted(subject, batches)):
                is_alike = own.kind == outcome.kind and method.wording(own) == failure.signature.wording
                if is_alike and not _known(rules, subject, failure.operation, cases[place], own):
                    outcome = own
                    return place
                if time.monotonic() > deadline:
                    break
        return None

    start = Drawn(*subject.case(seed, failure.index))
    case = shrink(method, failure.operation, start, first_failing, seconds)
    script = with_rule(script_for(case.checks()[outcome.check], outcome.data), case.id, outcome.kind)
    return _failure(subject, failure.index, case, outcome), script


def shows_its_bug(script: str) -> bool:
    """In a fresh process, and in another folder, from which it must import the same DSL."""
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in folders)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "finding.py").write_text(script, encoding="utf-8")
        command = [sys.executable, "finding.py"]
        ending = run_isolated(command, None, Path(folder), os.environ | {"PYTHONPATH": path})
    return ending.status == 1 and bool(ending.stdout)  # Python's own exit 1 gives no verdict


def _owed(subject: Subject, tally: Tally) -> int:
    """The cases that even the shortest hunt tries: one of each operation, and more until it has evidence."""
    operations = len(subject.method.operations)
    needed = operations if subject.every_operation else 1
    return max(operations, FEW * needed * (len(tally.right) < needed))


def _counted(subject: Subject, batches: Iterator[list[Outcome]]) -> Iterator[Outcome]:
    """With each refusal as what the subject counts it as."""
    for batch in batches:
        yield from (replace(x, kind=subject.refusal) if x.kind == REFUSED else x for x in batch)


def _failure(subject: Subject, index: int, case: Any, outcome: Outcome) -> Failure:
    method, operation = subject.method, subject.operation(index)
    traits = frozenset(method.traits(case) if method.traits else [operation])
    signature = Signature(subject.name, outcome.kind, method.wording(outcome), traits)
    return Failure(operation, index, case.id, outcome, signature)


def _known(rules: Rules, subject: Subject, operation: str, case: Any, outcome: Outcome) -> str:
    return next(filter(rules.names.__contains__, outcome.bugs), "") or rules.explaining(
        finding_of(subject, operation, case, outcome)
    )


def finding_of(subject: Subject, operation: str, case: Any, outcome: Outcome) -> Finding:
    method = subject.method
    facts, inside = method.facts(case, outcome), (case, outcome.answer) if method.shows_case else None
    kind = outcome.kind if outcome.failed else REFUSED
    return Finding(subject.name, operation, case.id, kind, outcome.symptom, facts, _inside=inside)


def _cpu_seconds() -> float:
    """With those of the forks."""
    return sum(os.times()[:4])
