"""What a run comes to. Every command's exit code for a run is decided here, and 0 takes positive evidence."""

import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, EXIT_UNABLE, EXIT_WRONG, UnableError
from cutecheck.host.isolate import describe_status
from cutecheck.results.record import Results, load
from cutecheck.results.words import counted, one_line

# The worst first. Capitals mark those that need someone's attention.
HEADLINES = (
    "FAILED",
    "COULD NOT RUN",
    "COULD NOT LOAD",
    "INCOMPLETE",
    "NOTHING RAN",
    "NOTHING PASSED",
    "Benchmark only",
    "No failure in what ran",
    "No new failure",
    "Passed",
)


@dataclass(frozen=True)
class Judgement:
    headline: str  # one of HEADLINES
    exit_code: int
    gap: str = ""  # why the run proves less than was asked, on one line; never empty with exit 2


@dataclass(frozen=True)
class Asked:
    """What a command wants of a run that it starts."""

    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    dsl: str = ""  # the release, if it must be a certain one
    args: list[str] | None = None  # pytest's arguments, if they are known

    def record_in(self, folder: Path) -> Results | None:
        """None unless the folder holds a whole file that this very run wrote."""
        try:
            results = load(folder)
        except UnableError:
            return None
        return results if results.run_id == self.run_id else None

    def hold_against(self, results: Results, status: int) -> Results:
        """The record, marked incomplete if it, or the exit status of its process, belies what was asked."""
        used = results.environment.dsl
        if self.dsl and used != self.dsl and (used or results.count()["passed"]):
            doubt = f"the tests ran on DSL {used or 'of an unknown release'}, not on {self.dsl}"
        elif self.args is not None and results.selection.args != self.args:
            doubt = "other tests ran than were asked for"
        elif status and judge(results).exit_code == EXIT_CLEAN:
            doubt = f"it ended with {describe_status(status)}, though no test failed"
        else:
            return results
        return replace(results, complete=False, incomplete_reason=doubt)


def judge(results: Results) -> Judgement:
    """Exit 0 takes a complete run with no failure, in which a test passed or a benchmark was measured."""
    count, gap = results.count(), _gap(results)
    if count["failed"] and not results.errors:
        return Judgement(headline(results), EXIT_WRONG, gap)
    return Judgement(headline(results), EXIT_UNABLE if gap else EXIT_CLEAN, gap)


def verdict(results: Results) -> str:
    return f"{headline(results)}: {details(results)}"


def headline(results: Results) -> str:
    count = results.count()
    if count["failed"] and not results.errors:
        return "FAILED"
    if not results.complete or results.missing:
        return "INCOMPLETE"
    if results.errors:
        return "COULD NOT LOAD"
    if results.has_benchmark and not results.tests:
        return "Benchmark only"
    if not count["passed"]:
        return "NOTHING PASSED" if count["known_bug"] else "NOTHING RAN"
    if count["not_run"]:
        return "No failure in what ran"
    return "No new failure" if count["known_bug"] else "Passed"


def _gap(results: Results) -> str:
    count = results.count()
    if results.errors:
        first, more = results.errors[0], len(results.errors) - 1
        line = f", at {first.line}" if first.line else ""
        return one_line(
            f"{first.where} could not be loaded: {first.reason}{line}", 600
        ) + f" (and {more} more)" * bool(more)
    if not results.complete or results.missing:
        why = results.incomplete_reason or f"{counted(len(results.missing), 'test')} never reported"
        return one_line(f"the run is incomplete: {why}")
    if count["passed"] or count["failed"] or (results.has_benchmark and not results.tests):
        return ""
    if count["known_bug"]:
        return f"no test passed: {_tally(results)}"
    return one_line(f"no test ran: {results.tests[0].reason if results.tests else 'none was selected'}")


def details(results: Results) -> str:
    stopped = "" if results.complete else one_line(results.incomplete_reason, 200)
    sentences = [stopped, _tally(results), _where(results)]
    if stopped and headline(results) == "FAILED":
        sentences[:2] = _tally(results), f"the run is incomplete: {stopped}"
    first, *rest = [sentence.rstrip(".") for sentence in sentences if sentence]
    return ". ".join([first, *(sentence[0].upper() + sentence[1:] for sentence in rest)]) + "."


def _tally(results: Results) -> str:
    count = results.count()
    parts = [
        (len(results.errors), counted(len(results.errors), "load error")),
        (count["failed"], f"{count['failed']:,} failed"),
        (count["passed"], f"{count['passed']:,} passed"),
        (count["known_bug"], f"{count['known_bug']:,} met a known bug"),
        (count["not_run"], f"{count['not_run']:,} not run"),
        (
            len(results.missing),
            f"{len(results.missing):,} {'not reached' if results.stopped else 'never reported'}",
        ),
    ]
    tally = ", ".join(words for number, words in parts if number)
    return tally if results.tests else ", ".join(filter(None, (tally, "no test ran")))


def _where(results: Results) -> str:
    ran = [test for test in results.tests if test.outcome != "not_run"]
    if on_gpu := [test for test in ran if test.depth == "run"]:
        cards = sorted({test.gpu for test in on_gpu if test.gpu}) or results.environment.gpus[:1]
        return f"{len(on_gpu):,} ran on {' and '.join(cards) or 'a GPU'}"
    # Whether a test of the user's own launched anything is more than we know.
    if results.selection.project and (cards := sorted({test.gpu for test in ran if test.gpu})):
        return f"the workers had {' and '.join(cards)}"
    if results.has_benchmark:
        on = [one.gpu for one in results.bench] + [one.on for one in reversed(results.figures)]
        timed = f"{counted(len(on), 'item' if results.figures else 'shape')} timed on {on[0]}"
        return f"no test ran on a GPU; {timed}" if results.tests else timed
    why = one_line(results.environment.no_gpu)
    return f"nothing ran on a GPU: {why}" if why else "nothing ran on a GPU"
