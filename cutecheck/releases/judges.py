"""Whether a script, or a selection of tests, is good or bad on one release."""

import ast
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.host.isolate import describe_status, run_isolated
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.environments import last_line
from cutecheck.releases.job import Job, gap, tally
from cutecheck.releases.names import Indexed
from cutecheck.releases.sandbox import sandbox
from cutecheck.results.record import Results
from cutecheck.results.words import one_line

STATUSES = {0: Verdict.GOOD, 125: Verdict.UNKNOWN}


@dataclass
class ScriptJudge:
    script: Path
    arguments: Sequence[str]
    settings: dict[str, str]
    timeout: float

    def __post_init__(self) -> None:
        if self.script.suffix != ".py" and not os.access(self.script, os.X_OK):
            raise UnableError(f"{self.script} is neither a .py file nor executable")

    def __call__(self, release: Indexed) -> Trial:
        with sandbox(release, self.settings) as box:
            box.environment.probe(box.variables)
            python = [box.environment.python] if self.script.suffix == ".py" else []
            command: list[str | Path] = [*python, self.script.absolute(), *self.arguments]
            ending = run_isolated(command, self.timeout, env=box.variables)
        how = f"no end after {self.timeout:g} s" if ending.timed_out else describe_status(ending.status)
        said = last_line(ending.stdout if ending.status == 0 else ending.stderr) or last_line(ending.stdout)
        why = "; ".join(
            filter(None, (one_line(f"{how}: {said}", 200) if said else how, *box.environment.warnings))
        )
        return Trial(STATUSES.get(ending.status, Verdict.BAD), why)


@dataclass
class PytestJudge:
    job: Job
    failed_elsewhere: set[str] = field(default_factory=set)

    def __call__(self, release: Indexed) -> Trial:
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            results = self.job.run(release, Path(folder))
        verdict, detail = self._judge(results)
        warnings = [f"warning: {warning}" for warning in results.warnings]
        return Trial(verdict, "; ".join(filter(None, (tally(results), detail, *warnings))))

    def _judge(self, results: Results) -> tuple[Verdict, str]:
        failures = [test for test in results.tests if test.outcome == "failed"]
        self.failed_elsewhere.update(test.id for test in failures)
        if failures or results.errors:
            return Verdict.BAD, one_line(f"{failures[0].id}: {failures[0].reason}") if failures else ""
        passed = {test.id for test in results.tests if test.outcome == "passed"}
        if gap(results):
            return Verdict.UNKNOWN, ""
        if not passed:
            return Verdict.UNKNOWN, "no test passed"
        if untested := self.failed_elsewhere - passed:
            return Verdict.UNKNOWN, f"{min(untested)} fails on a bad release, and did not run here"
        return Verdict.GOOD, ""


def is_script(argument: str) -> bool:
    """Any file but Python that defines a test, and either has pytest's kind of name or never calls it."""
    path = Path(argument)
    if argument.startswith("-") or "::" in argument or not path.is_file():
        return False
    if path.suffix != ".py":
        return True
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError) as error:
        raise UnableError(f"{path} is not valid Python: {error}") from error
    definitions = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
    defined = {node.name for node in nodes if isinstance(node, definitions)}
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
    # As a script, a file of tests would run only those that it calls itself.
    is_named_for_pytest = path.match("test_*.py") or path.match("*_test.py")
    names = defined if is_named_for_pytest else defined - used
    return not any(name.startswith(("test", "Test")) for name in names)
