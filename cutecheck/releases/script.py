"""A script as the job for every build. Its results hold one test, which is the script."""

import ast
import importlib.util
import os
import re
import shlex
import tempfile
import time
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import run_logged
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.environments import Imported
from cutecheck.releases.job import LOG, Job
from cutecheck.releases.names import Build
from cutecheck.releases.receipt import LAUNCHER, UNBUFFERED, read_receipt
from cutecheck.releases.sandbox import Sandbox, sandbox
from cutecheck.releases.symptoms import Run, Seen, Symptom, observe
from cutecheck.results.record import Outcome, Results, TestResult
from cutecheck.results.report import write_outputs
from cutecheck.results.words import one_line
from cutecheck.run.environment import describe_machine
from cutecheck.run.listener import with_listener
from cutecheck.run.listener.gather import gather

SECONDS = 600
LONGEST_MESSAGE = 20_000
OUTCOMES: dict[Verdict, Outcome] = {Verdict.GOOD: "passed", Verdict.BAD: "failed", Verdict.UNKNOWN: "not_run"}
REPEATS = 2  # of a failure, before it counts as steady
TESTS = ("test", "Test")  # how their names begin
DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef


@dataclass(frozen=True)
class Script(Job):
    """The first of its arguments is the script."""

    seconds: float = SECONDS
    bad_if: re.Pattern[str] | None = None
    _runs: dict[str, tuple[Seen, Build, Path]] = field(default_factory=dict)  # by id, with their folders

    def __post_init__(self) -> None:
        if self.path.suffix != ".py" and not os.access(self.path, os.X_OK):
            raise UnableError(f"{self.path} is neither a .py file nor executable")
        # Python looks in a script's folder first.
        if self.path.suffix == ".py" and (self.path.resolve().parent / "cutlass/__init__.py").exists():
            raise UnableError(
                f"the `cutlass` beside {self.path} would answer for every release: move the script"
            )

    @property
    def path(self) -> Path:
        return Path(self.arguments[0])

    @property
    def advice(self) -> str:
        """For a script that was expected to fail, and exits 0."""
        if self.bad_if:
            return "nothing that it printed matches --bad-if"
        return "if its output shows the fault, name that with --bad-if REGEX"

    def seen_in(self, results: Results) -> Seen | None:
        """None if the script never started, as when the DSL can't be imported."""
        return self._runs[results.run_id][0] if results.run_id in self._runs else None

    def settle(self, results: Results, symptom: Symptom | None) -> Trial:
        """Hold a run against the symptom, in its record too. Until then any failure stands as one."""
        seen, _, folder = self._runs[results.run_id]
        trial, [test] = seen.against(symptom), results.tests
        test.outcome, test.reason = OUTCOMES[trial.verdict], trial.why
        write_outputs(results, folder)
        return trial

    def check_steady(self, results: Results) -> None:
        """Run it again where it showed its symptom."""
        first, build, folder = self._runs[results.run_id]
        for repeat in range(1 if first.has_hung else REPEATS):
            with sandbox(build, self.settings) as box:
                again = self._watch(box, box.variables, folder / f"again-{repeat + 1}.log")
            if again.against(first.symptom).verdict != Verdict.BAD:
                raise unsteady(self.path, build, first, again)

    def _run_in(self, box: Sandbox, imported: Imported, run_id: str, folder: Path) -> Results:
        used = replace(describe_machine(), dsl=imported.version, cuda=imported.cuda, dsl_path=imported.path)
        results = self.new_results([], used)
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as heard:
            seen = self._watch(box, with_listener(box.variables, Path(heard)), folder / LOG)
            results.tests.append(self._as_test(seen, round(time.monotonic() - start, 1)))
            gather(results, Path(heard), folder)
        self._runs[run_id] = seen, box.environment.build, folder
        results.run_id, results.seconds, results.selection.project = run_id, results.tests[0].seconds, "."
        return results

    def _watch(self, box: Sandbox, variables: dict[str, str], log: Path) -> Seen:
        script, is_python = self.path.absolute(), self.path.suffix == ".py"
        source = source_of(script) if is_python else script.read_text(errors="replace")
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as scratch:
            receipt = Path(scratch, "receipt")
            start = [box.environment.python, "-c", LAUNCHER, script, receipt] if is_python else [script]
            ending = run_logged([*start, *self.arguments[1:]], log, self.seconds, variables | UNBUFFERED)
            ending = replace(ending, stdout=log.read_bytes().decode(errors="replace"))
            return observe(Run(script, source, self.seconds, ending, read_receipt(receipt)), self.bad_if)

    def _as_test(self, seen: Seen, seconds: float) -> TestResult:
        trial = seen.against(None if seen.lacks else seen.symptom)
        test = TestResult(str(self.path), "other", OUTCOMES[trial.verdict], trial.why, seconds)
        test.gpu = str(machine().card or "")
        if seen.symptom:
            options = [f"--timeout={self.seconds:g}"] * (self.seconds != SECONDS)
            options += [f"--bad-if={self.bad_if.pattern}"] if self.bad_if else []
            test.message = seen.output[-LONGEST_MESSAGE:]
            test.rerun = shlex.join(["cutecheck", "matrix", *options, "--", *self.arguments])
        return test


def unsteady(script: Path, build: object, first: Seen, again: Seen) -> UnableError:
    runs = f"once `{one_line(first.reason, 150)}`, and once `{one_line(again.reason, 150)}`"
    how = "in different ways" if first.symptom and again.symptom else "only sometimes"
    return UnableError(f"{script} fails {how} on {build}: {runs}")


def source_of(script: Path) -> str:
    return importlib.util.decode_source(script.read_bytes())


def parsed(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # they are in the script's own log
            module = ast.parse(source_of(path), path.name)
            compile(module, path.name, "exec", dont_inherit=True)  # which finds a `return` outside a function
    except (SyntaxError, ValueError, LookupError) as error:
        raise UnableError(f"{path} is not valid Python: {error}") from error
    return module


def is_script(argument: str, is_meant_as_one: bool = False) -> bool:
    """Whether running the file would do what it is for. As a script, a file of tests passes without them."""
    path = Path(argument)
    if argument.startswith("-") or "::" in argument or not path.is_file():
        return False
    if path.suffix != ".py":  # pytest collects some others, such as doctests
        return path.suffix == ".sh" or path.read_bytes().startswith((b"#!", b"\x7fELF"))
    module = parsed(path)
    nodes = list(ast.walk(module))
    tests = {node.name for node in nodes if isinstance(node, DEFINITIONS) and node.name.startswith(TESTS)}
    imported = (node.asname or node.name for node in nodes if isinstance(node, ast.alias))
    tests |= {name for name in imported if name.startswith(("test_", "Test"))}
    does_something = any(map(_acts, module.body))
    if is_meant_as_one and does_something and _acts(module.body[-1]):
        return True
    if path.match("test_*.py") or path.match("*_test.py"):
        return does_something and not tests  # or they may come by `import *`, or be generated
    if not does_something and module.body and isinstance(module.body[-1], DEFINITIONS):
        return False  # nothing calls it: a project's settings may give tests other names
    return tests <= {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}


def _acts(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    declarations = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
    return not is_docstring and not isinstance(statement, declarations)
