"""`report.html`: one file that needs no other, for a run or for a matrix of releases."""

from functools import cache
from typing import Any

import jinja2

from cutecheck.results import verdict
from cutecheck.results.compare import Comparison
from cutecheck.results.compare.render import describe, outline
from cutecheck.results.record import Results, TestResult
from cutecheck.results.report import figures, tables
from cutecheck.results.report.differences import Columns, differing_tests
from cutecheck.results.words import OUTCOME_WORDS, counted, printable

LONGEST_MESSAGE = 20_000  # characters


def render_run(results: Results, comparison: Comparison | None = None, headline: str = "") -> str:
    """A `headline` overrules the run's own, for a verdict that rests on more than its tests."""
    return _render(
        "run.html",
        {"": results},
        run=results,
        comparison=comparison,
        headline=headline,
        blocks=outline(comparison) if comparison else [],
    )


def render_matrix(columns: Columns) -> str:
    runs = {name: run for name, run in columns.items() if isinstance(run, Results)}
    return _render(
        "matrix.html",
        runs,
        columns=columns,
        summary=verdict.of_matrix(columns),
        differences=differing_tests(columns),
    )


def _render(template: str, runs: tables.Runs, **values: Any) -> str:
    detail = _templates().get_template("failure.html").module.failure  # type: ignore[attr-defined]

    def details(test: TestResult) -> str:
        return str(detail(test)).strip() if test.message or test.rerun or test.picture or test.notes else ""

    page = _templates().get_template(template)
    return page.render(runs=runs, listing=tables.listing(runs, details), **values)


def _abridged(message: str) -> str:
    """Both ends stay: ours lead with the cause, and a traceback ends with it."""
    excess, half = len(message) - LONGEST_MESSAGE, LONGEST_MESSAGE // 2
    if excess <= 0:
        return message
    return f"{message[:half]}\n[{excess:,} more characters are in results.json]\n{message[-half:]}"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cutecheck.results.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(abridged=_abridged, counted=counted, thousands="{:,}".format)
    environment.tests["link"] = lambda text: text.startswith(("http://", "https://"))
    environment.globals.update(
        describe=describe, figures=figures, tables=tables, verdict=verdict, words=OUTCOME_WORDS
    )
    return environment
