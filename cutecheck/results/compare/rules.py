"""Which difference between two runs is which kind of change. docs/results.md has the table."""

from collections.abc import Iterator

from cutecheck.results.causes import cause_key, wording
from cutecheck.results.compare.changes import Change, Comparison, Kind
from cutecheck.results.compare.performance import benchmark_changes, kernel_changes
from cutecheck.results.lookup import by_id, hiding_error
from cutecheck.results.record import LoadError, Results, TestResult
from cutecheck.results.words import OUTCOME_WORDS, counted

SETTINGS = {
    "dsl": "DSL",
    "cuda": "CUDA build",
    "gpus": "GPU",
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
    ]
    return Comparison(old, new, changes, list(_problems(old, new)), list(_notes(old, new)))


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
    return error.where, *cause_key("", error.reason)


def _test_changes(old: Results, new: Results) -> Iterator[Change]:
    before, after = by_id(old), by_id(new)
    for test in after.values():
        if change := _transition(before.get(test.id), test):
            yield change
    for test in before.values():
        if test.id in after or test.outcome == "not_run" or hiding_error(new, test.id):
            continue
        if _is_cut_short(new):
            yield Change(Kind.UNREACHED, test.id, "the run is incomplete")
        else:
            yield Change(Kind.LOST, test.id, "gone from the new run", _was(test))


def _transition(old: TestResult | None, new: TestResult) -> Change | None:
    match old.outcome if old else "not_run", new.outcome:
        case "failed", "failed" if old:
            if wording(old.id, old.reason) == wording(new.id, new.reason):
                return Change(Kind.STILL_FAILING, new.id, new.reason)
            return Change(Kind.FAILURE, new.id, new.reason, f"failed for another reason before: {old.reason}")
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
        if run.errors:
            yield f"the {name} run has {counted(len(run.errors), 'load error')}"
        elif _is_cut_short(run):
            why = run.incomplete_reason or f"{counted(len(run.missing), 'test')} never reported"
            yield f"the {name} run is incomplete: {why}"
        elif not run.bench and all(test.outcome == "not_run" for test in run.tests):
            yield f"nothing ran in the {name} run"
    if any(_is_benchmark_alone(one) and not other.bench for one, other in ((old, new), (new, old))):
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
    if bool(old.bench) != bool(new.bench):
        yield f"only the {'old' if old.bench else 'new'} run has a benchmark, so speed was not compared"
    yield from (f"the new run warned: {warning}" for warning in new.warnings)


def _hidden_count(old: Results, new: Results) -> int:
    return sum(bool(hiding_error(new, test_id)) for test_id in by_id(old).keys() - by_id(new).keys())


def _shown(setting: str | bool | list[str]) -> str:
    if isinstance(setting, bool):
        return "yes" if setting else "no"
    return (" ".join(setting) if isinstance(setting, list) else setting) or "none"


def _is_cut_short(run: Results) -> bool:
    return not run.complete or bool(run.missing)


def _is_benchmark_alone(run: Results) -> bool:
    return bool(run.bench) and not (run.tests or run.errors or _is_cut_short(run))
