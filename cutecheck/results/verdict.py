"""A run in one line. Only a run in which every test ran and none failed is called "Passed"."""

from cutecheck.results.record import Results, TestResult
from cutecheck.results.words import counted, one_line

# The worst first. Capitals mark those that need someone's attention.
HEADLINES = (
    "FAILED",
    "COULD NOT RUN",
    "COULD NOT LOAD",
    "INCOMPLETE",
    "NOTHING RAN",
    "Benchmark only",
    "No failure in what ran",
    "No new failure",
    "Passed",
)


def verdict(results: Results) -> str:
    return f"{headline(results)}: {details(results)}"


def headline(results: Results) -> str:
    count = results.count()
    if not results.complete or results.missing:
        return "INCOMPLETE"
    if results.errors:
        return "COULD NOT LOAD"
    if count["failed"]:
        return "FAILED"
    if results.bench and not results.tests:
        return "Benchmark only"
    if count["not_run"] == len(results.tests):
        return "NOTHING RAN"
    if count["not_run"]:
        return "No failure in what ran"
    return "No new failure" if count["known_bug"] else "Passed"


def details(results: Results) -> str:
    stopped = "" if results.complete else one_line(results.incomplete_reason, 200)
    sentences = [stopped, _tally(results), _where(results)]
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
        (len(results.missing), f"{len(results.missing):,} never reported"),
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
    if results.bench:
        timed = f"{counted(len(results.bench), 'shape')} timed on {results.bench[0].gpu}"
        return f"no test ran on a GPU; {timed}" if results.tests else timed
    why = one_line(results.environment.no_gpu)
    return f"nothing ran on a GPU: {why}" if why else "nothing ran on a GPU"


def of_matrix(columns: dict[str, Results | str]) -> tuple[str, str]:
    """The headline and the details for several releases. A text is why a release could not run."""
    releases: dict[str, list[str]] = {}
    for name, run in columns.items():
        releases.setdefault(headline(run) if isinstance(run, Results) else "COULD NOT RUN", []).append(name)
    worst_first = sorted(releases, key=HEADLINES.index)
    sentences = [f"{title.capitalize()}: {', '.join(releases[title])}." for title in worst_first]
    tests = [test for run in columns.values() if isinstance(run, Results) for test in run.tests]
    if not any(test.outcome != "not_run" and _had_gpu(test) for test in tests):
        sentences.append("Nothing ran on a GPU.")
    return worst_first[0] if releases else "NOTHING RAN", " ".join(sentences)


def _had_gpu(test: TestResult) -> bool:
    return test.depth == "run" or (test.depth == "other" and bool(test.gpu))
