"""`report.html`: one file that needs no other, for a run, a matrix of releases or a night."""

import contextlib
import hashlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.base.paths import cache_home
from cutecheck.results import verdict
from cutecheck.results.compare import Comparison
from cutecheck.results.compare.render import describe, outline
from cutecheck.results.record import Results, TestResult
from cutecheck.results.report import banner, code_warnings, figures, kernels, ptx_differences
from cutecheck.results.report.banner import Banner
from cutecheck.results.report.differences import Columns, differing_tests, runs_of
from cutecheck.results.report.tables import Tables, address
from cutecheck.results.words import OUTCOME_WORDS, counted, duration, printable

LONGEST_MESSAGE = 20_000  # characters


def render_run(results: Results) -> str:
    return _render("run.html", {"": results}, banner.of_run(results), run=results)


def render_matrix(columns: Columns, folders: Sequence[Path] = ()) -> str:
    """`folders` are those of the runs, which hold their kernels' PTX."""
    top = banner.with_kernels(banner.of_matrix(columns), kernels.regressions(runs_of(columns)))
    return _render("matrix.html", columns, top, folders, differences=differing_tests(columns))


def render_night(
    columns: Columns, top: Banner, comparisons: dict[str, Comparison], folders: Sequence[Path] = ()
) -> str:
    """The matrix of a night's releases, under what changed in each since the baseline."""
    return _render(
        "night.html", columns, top, folders, differences=differing_tests(columns), comparisons=comparisons
    )


def _render(template: str, columns: Columns, top: Banner, folders: Sequence[Path] = (), **values: Any) -> str:
    detail = _templates().get_template("failure.html").module.failure  # type: ignore[attr-defined]

    def details(test: TestResult) -> str:
        return str(detail(test)).strip() if test.message or test.rerun or test.picture or test.notes else ""

    runs = {name: run for name, run in columns.items() if isinstance(run, Results)}
    found = Tables(runs)
    plots = {name: plot for name, run in runs.items() if (plot := figures.plot(run))}
    values |= {"columns": columns, "runs": runs, "banner": top, "tables": found, "plots": plots}
    values["code_warnings"] = code_warnings.rows(runs)
    values["kernel_rows"] = kernels.rows(runs)
    values["ptx_difference"] = partial(ptx_differences.difference, folders=folders)
    return _templates().get_template(template).render(listing=found.listing(details), **values)


def _abridged(message: str) -> str:
    """Both ends stay: ours lead with the cause, and a traceback ends with it."""
    excess, half = len(message) - LONGEST_MESSAGE, LONGEST_MESSAGE // 2
    if excess <= 0:
        return message
    return f"{message[:half]}\n[{excess:,} more characters are in results.json]\n{message[-half:]}"


class _CompiledTemplates(jinja2.BytecodeCache):
    """They take far longer to compile than to fill in. A cache that is broken only costs that time."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(Exception):
            bucket.bytecode_from_string(self._file(bucket).read_bytes())

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError, RuntimeError, UnableError):  # a user may have no home
            (file := self._file(bucket)).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, bucket.bytecode_to_string())

    def _file(self, bucket: Bucket) -> Path:
        """The code depends on Jinja's version too, and on this file's settings, such as the escaping."""
        origin = f"{jinja2.__version__} {bucket.key} {bucket.checksum}".encode() + Path(__file__).read_bytes()
        return cache_home() / "templates" / hashlib.sha256(origin).hexdigest()


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cutecheck.results.report"),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        abridged=_abridged, brief=kernels.brief, counted=counted, short_time=duration, thousands="{:,}".format
    )
    environment.tests["link"] = lambda text: text.startswith(("http://", "https://"))
    environment.globals.update(
        address=address,
        describe=describe,
        figures=figures,
        kernels=kernels,
        outline=outline,
        verdict=verdict,
        words=OUTCOME_WORDS,
    )
    return environment
