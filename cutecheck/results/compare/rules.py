"""Which difference between two runs is which kind of change. docs/results.md has the table."""

from collections.abc import Iterator
from dataclasses import replace

from cutecheck.results.causes import cause_key, wording
from cutecheck.results.compare.changes import Change, Comparison, Kind
from cutecheck.results.compare.figures import figure_changes
from cutecheck.results.compare.kernels import kernel_changes
from cutecheck.results.compare.performance import benchmark_changes
from cutecheck.results.lookup import LoadErrors, by_id, is_timed_in
from cutecheck.results.reasons import reason_for
from cutecheck.results.record import OUTSIDE_TESTS, LoadError, Results, TestResult
from cutecheck.results.verdict import judge
from cutecheck.results.words import OUTCOME_WORDS, counted

SETTINGS = {
    "dsl": "DSL",
    "cuda": "CUDA build",
    "gpus": "GPU",
    "target": "--target",
    "driver": "driver",
    "torch": "torch",
    "python": "Python",
    "cutecheck": "cutecheck",
    "args": "pytest arguments",
    "full": "--full",
    "sanitize": "--sanitize",
    "project": "project",
}


def compare(old: Results, new: Results) -> Comparison:
    changes = [
        *_load_error_changes(old, new),
        *([] if _is_benchmark_alone(new) else _test_changes(old, new)),
        *kernel_changes(old, new),
        *benchmark_changes(old, new),
        *figure_changes(old, new),
    ]
    if unlike := mismatches(old, new):  # then it is not the DSL that lost them
        changes = [replace(one, kind=Kind.INCOMPARABLE) if one.kind is Kind.LOST else one for one in changes]
    return Comparison(old, new, changes, [*unlike, *_problems(old, new)], list(_notes(old, new)))


def mismatches(old: Results, new: Results) -> list[str]:
    """Why the two runs did not ask the same question, however alike their answers."""
    if not (old.tests and new.tests):
        return []
    found = []
    if bool(old.selection.project) != bool(new.selection.project):
        found.append(f"the old run is of {_whose_tests(old)}, and the new one of {_whose_tests(new)}")
    if old.environment.target != new.environment.target:
        before, after = (run.environment.target or "the machine's own GPU" for run in (old, new))
        found.append(f"the target changed from {before} to {after}")
    return found


def _whose_tests(run: Results) -> str:
    return "a project's own tests" if run.selection.project else "cutecheck's own suite"


def _load_error_changes(old: Results, new: Results) -> Iterator[Change]:
    before = set(map(_identity, old.errors))
    for error in new.errors:
        kind = Kind.STILL_FAILING if _identity(error) in before else Kind.LOAD_ERROR
        yield Change(kind, error.where, error.reason)
    if new.complete and new.tests:
        still_broken = {error.where for error in new.errors}
        for error in old.errors:
            if error.where not in still_broken:
                yield Change(Kind.FIXED, error.where, f"did not load: {error.reason}")


def _identity(error: LoadError) -> tuple[str, ...]:
    """An exception's text often holds a path into its release's environment."""
    return error.where, *cause_key("", reason_for(error.reason, error.message))


def _test_changes(old: Results, new: Results) -> Iterator[Change]:
    before, after, errors = by_id(old), by_id(new), LoadErrors(new)
    for test in after.values():
        if change := _transition(before.get(test.id), test):
            yield change
    for test in before.values():
        if test.id in after or test.outcome == "not_run" or errors.hiding(test.id):
            continue
        if _is_cut_short(new):
            yield Change(Kind.UNREACHED, test.id, "the run is incomplete")
        elif test.id.startswith(OUTSIDE_TESTS) or is_timed_in(new, test.id):
            yield Change(Kind.FIXED, test.id, f"failed before: {test.reason}")  # listed only while it fails
        else:
            yield Change(Kind.LOST, test.id, "gone from the new run", _was(test))


def _transition(old: TestResult | None, new: TestResult) -> Change | None:
    match old.outcome if old else "not_run", new.outcome:
        case "failed", "failed" if old:
            # An older file has the compiler's banner as the reason, and its diagnostic in the message.
            then, now = reason_for(old.reason, old.message), reason_for(new.reason, new.message)
            if wording(old.id, then) == wording(new.id, now):
                return Change(Kind.STILL_FAILING, new.id, now)
            return Change(Kind.FAILURE, new.id, now, f"failed for another reason before: {then}")
        case "passed", "known_bug" if not new.known_bug:
            return Change(Kind.LOST, new.id, f"now an xfail, with no known bug behind it: {new.reason}")
        case before, after if before == after:
            return None
        case _, "failed":
            return Change(Kind.FAILURE, new.id, new.reason, _was(old))
        case _, "not_run":
            return Change(Kind.LOST, new.id, new.reason, _was(old))
        case _, "known_bug":
            return Change(Kind.KNOWN_BUG, new.id, new.reason or new.known_bug, _was(old))
        case "failed" | "known_bug", "passed" if old:
            return Change(Kind.FIXED, new.id, f"{OUTCOME_WORDS[old.outcome]} before: {old.reason}")
    return Change(Kind.GAINED, new.id, "passed, and did not run before")


def _was(old: TestResult | None) -> str:
    """Nothing for the usual case, a test that passed."""
    if old is None:
        return "not in the old run"
    return "" if old.outcome == "passed" else f"before: {OUTCOME_WORDS[old.outcome]}"


def _problems(old: Results, new: Results) -> Iterator[str]:
    for name, run in (("new", new), ("old", old)):
        if run.errors:  # which are listed already
            yield f"the {name} run has {counted(len(run.errors), 'load error')}"
        elif _is_cut_short(run):
            why = run.incomplete_reason or f"{counted(len(run.missing), 'test')} never reported"
            yield f"the {name} run is incomplete: {why}"
        elif gap := judge(run).gap:
            yield f"in the {name} run, {gap}"
    timed = [
        {("gemm", x.gpu) for x in run.bench} | {(x.part, x.on) for x in run.figures} for run in (old, new)
    ]
    if all(timed) and timed[0].isdisjoint(timed[1]) and not (old.tests and new.tests):
        yield "the benchmarks share no part on the same hardware, and there is nothing else to compare"
    if any(_is_benchmark_alone(one) and not other.has_benchmark for one, other in ((old, new), (new, old))):
        yield "one run holds only a benchmark, and the other has none"


def _notes(old: Results, new: Results) -> Iterator[str]:
    before, after = ({**vars(run.environment), **vars(run.selection)} for run in (old, new))
    for key, name in SETTINGS.items():
        if before[key] != after[key]:
            yield f"{name}: {_shown(before[key])} -> {_shown(after[key])}"
    if hidden := _hidden_count(old, new):
        yield f"load errors hid {counted(hidden, 'test')} of the old run"
    if old.tests and _is_benchmark_alone(new):
        yield "the new run holds only a benchmark, so no tests were compared"
    if old.has_benchmark != new.has_benchmark:
        which = "old" if old.has_benchmark else "new"
        yield f"only the {which} run has a benchmark, so speed was not compared"
    elif bool(old.bench) != bool(new.bench):
        yield f"only the {'old' if old.bench else 'new'} run timed the GEMM, so its speed was not compared"
    yield from (f"the new run warned: {warning}" for warning in new.warnings)


def _hidden_count(old: Results, new: Results) -> int:
    return sum(map(bool, map(LoadErrors(new).hiding, by_id(old).keys() - by_id(new).keys())))


def _shown(setting: str | bool | list[str]) -> str:
    if isinstance(setting, bool):
        return "yes" if setting else "no"
    return (" ".join(setting) if isinstance(setting, list) else setting) or "none"


def _is_cut_short(run: Results) -> bool:
    return not run.complete or bool(run.missing)


def _is_benchmark_alone(run: Results) -> bool:
    return run.has_benchmark and not (run.tests or run.errors or _is_cut_short(run))
