"""The lines that end a run in the terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cutecheck.results.record import DEPTHS, OUTCOMES, OUTSIDE_TESTS, Environment, LoadError, Results
from cutecheck.results.report import code_warnings, kernels
from cutecheck.results.verdict import verdict
from cutecheck.results.words import printable

MOST_LISTED = 30
REPEATED = {True: " (it repeated alone)", False: " (it did not repeat alone)", None: ""}


def summary_lines(results: Results) -> Iterator[str]:
    return map(printable, _lines(results))


def _lines(results: Results) -> Iterator[str]:
    tests = results.tests
    if results.environment.dsl:
        yield environment_line(results.environment)
    if tests:
        project = results.selection.project
        yield (
            f"The tests of the project in `{project}`:" if project else "The tests of cutecheck's own suite:"
        )
        yield from _table(results)
    bugs = Counter(test.known_bug or test.reason for test in tests if test.outcome == "known_bug")
    yield from _section(
        "Known bugs",
        (f"{count:>5}  {_bug(results, name)}" for name, count in sorted(bugs.items())),
        most=len(bugs),
    )
    said_below = f": {results.environment.no_gpu}"  # by the verdict
    skips = Counter((x.depth, x.reason.removesuffix(said_below)) for x in tests if x.outcome == "not_run")
    yield from _section(
        "Not run", (f"{count:>5}  {depth}: {why}" for (depth, why), count in sorted(skips.items()))
    )
    yield from _section("Notes", _notes(results))
    strays = (test for test in tests if test.id.startswith(OUTSIDE_TESTS))
    yield from _section("Failed outside any test", (f"  {test.reason}" for test in strays))
    reruns = (test for test in tests if test.repeated is not None)
    yield from _section("Failed on a GPU", (f"  {test.id}{REPEATED[test.repeated]}" for test in reruns))
    yield from _section("Could not be loaded", _load_errors(results.errors))
    if not results.stopped:  # or the verdict's count of them says all
        yield from _section("Collected, but never reported", (f"  {name}" for name in results.missing))
    yield from kernels.run_lines(results)
    yield from code_warnings.lines({"": results})
    yield from (f"Warning: {warning}" for warning in dict.fromkeys(results.warnings))
    for device, on_gpu in (("CPU", False), ("GPU", True)):
        if compared := sum(test.compared for test in tests if (test.depth == "run") == on_gpu):
            yield f"{compared:,} values from the {device} were compared with the reference."
    yield verdict(results)


def environment_line(environment: Environment) -> str:
    gpus = (
        f"{', '.join(dict.fromkeys(environment.gpus))}, driver {environment.driver}"
        if environment.gpus
        else "no GPU"
    )
    if target := environment.target:
        gpus = f"as on a card for {target}" + (f", launching its PTX on {gpus}" if environment.gpus else "")
    return f"CuTe DSL {environment.dsl} (CUDA {environment.cuda}), torch {environment.torch}, {gpus}"


def _table(results: Results) -> Iterator[str]:
    yield f"{'depth':<8}{'passed':>8}{'failed':>8}{'known bugs':>12}{'not run':>9}"
    for depth in DEPTHS:
        if count := results.count(depth):
            yield "{:<8}{:>8}{:>8}{:>12}{:>9}".format(depth, *(count[outcome] for outcome in OUTCOMES))


def _notes(results: Results) -> Iterator[str]:
    """One that only failures have says whose it is."""
    for note in sorted({note for test in results.tests for note in test.notes}):
        first, *rest = holders = [test for test in results.tests if note in test.notes]
        whose = f"{first.id}{f' and {len(rest):,} more' if rest else ''}: "
        yield f"  {whose if all(test.outcome == 'failed' for test in holders) else ''}{note}"


def _load_errors(errors: list[LoadError]) -> Iterator[str]:
    """One import that breaks may break every file."""
    for reason, count in Counter(error.reason for error in errors).items():
        first = next(error for error in errors if error.reason == reason)
        yield f"  {first.where}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}"
        if first.line:
            yield f"    at {first.line}"


def _bug(results: Results, name: str) -> str:
    bug = results.known_bugs.get(name)
    return f"{name}: {bug.title} {bug.upstream}".rstrip() if bug else name or "expected by the test itself"


def _section(title: str, entries: Iterable[str], most: int = MOST_LISTED) -> Iterator[str]:
    lines = list(entries)
    if lines:
        yield from (f"{title}:", *lines[:most])
    if len(lines) > most:
        yield f"  and {len(lines) - most:,} more, which results.json lists"
