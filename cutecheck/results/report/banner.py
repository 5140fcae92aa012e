"""The verdict at the top of a page."""

from dataclasses import dataclass
from typing import Literal

from cutecheck.results.record import Results, TestResult
from cutecheck.results.report.differences import Columns
from cutecheck.results.verdict import HEADLINES, details, judge
from cutecheck.results.words import counted

Tone = Literal["bad", "partial", "good"]
WORST_FIRST: tuple[Tone, ...] = ("bad", "partial", "good")


@dataclass(frozen=True)
class Banner:
    headline: str
    lines: list[str]
    tone: Tone


def of_run(results: Results) -> Banner:
    """Green is for a run that left nothing out."""
    judged = judge(results)
    is_partial = results.count()["not_run"] or not results.tests
    tone: Tone = "bad" if judged.exit_code else "partial" if is_partial else "good"
    return Banner(judged.headline, [details(results)], tone)


def of_matrix(columns: Columns) -> Banner:
    releases: dict[str, list[str]] = {}
    tones = []
    for name, run in columns.items():
        own = of_run(run) if isinstance(run, Results) else Banner("COULD NOT RUN", [run], "bad")
        releases.setdefault(own.headline, []).append(name)
        tones.append(own.tone)
    worst_first = sorted(releases, key=HEADLINES.index)
    sentences = [f"{title.capitalize()}: {', '.join(releases[title])}." for title in worst_first]
    if not any(_had_gpu(test) for run in columns.values() if isinstance(run, Results) for test in run.tests):
        sentences.append("Nothing ran on a GPU.")
    return Banner(worst_first[0], [" ".join(sentences)], min(tones, key=WORST_FIRST.index))


def with_kernels(banner: Banner, regressed: int) -> Banner:
    """A release can make a kernel worse, and still pass every test."""
    if not regressed:
        return banner
    headline = banner.headline if banner.headline == "FAILED" else "REGRESSED"
    return Banner(headline, [f"{counted(regressed, 'kernel')} regressed.", *banner.lines], "bad")


def _had_gpu(test: TestResult) -> bool:
    return test.outcome != "not_run" and (test.depth == "run" or (test.depth == "other" and bool(test.gpu)))
