"""The hunt's steps. They run in processes that have the DSL imported."""

import itertools
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from cutecheck.cases.algebra.operations import algebra_case
from cutecheck.host.release import Release, release
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import REFUSED, RIGHT, Failure, Outcome, Tally
from cutecheck.hunt.forks import judge_in_fork
from cutecheck.hunt.rules import Finding, Rules, with_rule
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.ledger.entries import Entry
from cutecheck.oracle.algebra import IllegalError, Layout, run_time

CASES_A_FORK = 500  # an MLIR context never frees anything


def survey(names: Sequence[str]) -> tuple[Release, dict[str, str]]:
    """The release, and why it can't run some of the subjects."""
    simplest = [algebra_case("crd2idx", run_time(1), Layout(2, 1))] * ("run-time" in names)
    for outcome in judge_in_fork(SUBJECTS["run-time"], simplest):
        if outcome.kind == REFUSED or "CudaDriverDependencyError" in outcome.symptom:
            why = "it needs a driver" if "Driver" in outcome.symptom else f"{outcome.symptom:.200}"
            return release(), {"run-time": f"this release can't run host code here: {why}"}
    return release(), {}


def search(
    name: str, seed: int, indices: range, seconds: float, entries: list[Entry]
) -> tuple[Tally, list[Failure]]:
    """Tries cases until the time is up, and each operation once. Returns each finding's first."""
    subject, rules, tally, started = SUBJECTS[name], Rules(entries), Tally(), time.monotonic()
    failures: dict[Any, Failure] = {}
    cpu_before = _cpu_seconds()

    def in_time(index: int) -> bool:
        is_owed = index == indices.start or index < len(subject.operations)
        return is_owed or time.monotonic() < started + seconds

    while (rest := indices[tally.tried.total() :][:CASES_A_FORK]) and in_time(rest.start):
        cases = (subject.case(seed, index)[0] for index in itertools.takewhile(in_time, rest))
        for index, outcome in enumerate(judge_in_fork(subject, cases), rest.start):
            operation = subject.operation(index)
            tally.tried[operation] += 1
            if outcome.kind == RIGHT:
                continue
            case = subject.case(seed, index)[0]
            if outcome.kind == REFUSED:
                tally.refused[operation] += 1
            if known := rules.explaining(_finding(operation, case, outcome)):
                tally.known[known] += 1
            elif outcome.failed:
                tally.failed[operation] += 1
                failure = Failure(name, operation, index, case.id, outcome)
                failures.setdefault(failure.key, failure)
    tally.seconds, tally.cpu_seconds = time.monotonic() - started, _cpu_seconds() - cpu_before
    return tally, list(failures.values())


def shrink_to_script(
    failure: Failure, seed: int, seconds: float, entries: list[Entry]
) -> tuple[Failure, str]:
    """A simpler case counts only if it fails in the same way, and is no known bug."""
    from cutecheck.export import script_for
    from cutecheck.hunt.shrink import shrink

    subject, rules = SUBJECTS[failure.subject], Rules(entries)
    first, start = subject.case(seed, failure.index)
    failing = [(start, first, failure.outcome)]

    @cache
    def judged(case: Any, case_id: str) -> Outcome:
        # The id is part of the key, since a run-time number equals the static one.
        return failure.outcome if case_id == first.id else list(judge_in_fork(subject, [case]))[-1]

    def fails(choices: Choices) -> bool:
        try:
            case = subject.draw(choices, failure.operation)
        except IllegalError:
            return False
        outcome = judged(case, case.id)
        if outcome.kind != failure.outcome.kind or rules.explaining(
            _finding(failure.operation, case, outcome)
        ):
            return False
        failing.append((choices.made, case, outcome))
        return True

    shrink(start, fails, seconds)
    _, case, outcome = min(failing, key=lambda found: (len(found[0]), found[0]))
    script = with_rule(script_for(case.checks()[-1]), case.id, outcome.kind)
    return replace(failure, case=case.id, outcome=outcome), script


def _cpu_seconds() -> float:
    """With those of the forks."""
    return sum(os.times()[:4])


def _finding(operation: str, case: Any, outcome: Outcome) -> Finding:
    return Finding(operation, case.id, case, outcome.kind, outcome.symptom, outcome.answer)
