"""A script as the job for every build. Its results hold one test, which is the script."""

import ast
import os
import shlex
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import describe_status, run_logged
from cutecheck.releases.environments import Imported
from cutecheck.releases.job import LOG, Job, end_of
from cutecheck.releases.sandbox import Sandbox
from cutecheck.results.reasons import reason_in_output
from cutecheck.results.record import Outcome, Results, TestResult
from cutecheck.results.words import COLOUR_CODE, one_line
from cutecheck.run.environment import describe_machine
from cutecheck.run.listener import with_listener
from cutecheck.run.listener.gather import gather

SECONDS = 600
LONGEST_MESSAGE = 20_000
OUTCOMES: dict[int, Outcome] = {0: "passed", 125: "not_run"}  # by exit status, as `git bisect run` reads it
TESTS = ("test", "Test")  # how their names begin
DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef


@dataclass(frozen=True)
class Script(Job):
    """The first of its arguments is the script."""

    seconds: float = SECONDS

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

    def _run_in(self, box: Sandbox, imported: Imported, run_id: str, folder: Path) -> Results:
        used = replace(describe_machine(), dsl=imported.version, cuda=imported.cuda, dsl_path=imported.path)
        results = self.new_results([], used)
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as heard:
            listening = replace(box, variables=with_listener(box.variables, Path(heard)))
            results.tests.append(self._try(listening, folder / LOG))
            gather(results, Path(heard))
        results.run_id, results.seconds, results.selection.project = run_id, results.tests[0].seconds, "."
        return results

    def _try(self, box: Sandbox, log: Path) -> TestResult:
        python = [box.environment.python] if self.path.suffix == ".py" else []
        command: list[str | Path] = [*python, self.path.absolute(), *self.arguments[1:]]
        start = time.monotonic()
        # Unbuffered, its two streams reach the log in their true order, and before any crash.
        ending = run_logged(command, log, self.seconds, box.variables | {"PYTHONUNBUFFERED": "1"})
        outcome = "failed" if ending.timed_out else OUTCOMES.get(ending.status, "failed")
        output = COLOUR_CODE.sub("", end_of(log)).strip()
        how = f"no end after {self.seconds:g} s" if ending.timed_out else describe_status(ending.status)
        said = reason_in_output(output) if outcome == "failed" else output.rpartition("\n")[2]
        test = TestResult(str(self.path), "other", outcome, one_line(f"{how}: {said}" if said else how))
        test.seconds, test.gpu = round(time.monotonic() - start, 1), str(machine().card or "")
        if outcome == "failed":
            limit = [f"--timeout={self.seconds:g}"] * (self.seconds != SECONDS)
            test.message = output[-LONGEST_MESSAGE:]
            test.rerun = shlex.join(["cutecheck", "matrix", *limit, "--", *self.arguments])
        return test


def is_script(argument: str) -> bool:
    """Whether running the file would do what it is for. As a script, a file of tests passes without them."""
    path = Path(argument)
    if argument.startswith("-") or "::" in argument or not path.is_file():
        return False
    source = path.read_bytes()
    if path.suffix != ".py":  # pytest collects some others, such as doctests
        return path.suffix == ".sh" or source.startswith((b"#!", b"\x7fELF"))
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise UnableError(f"{path} is not valid Python: {error}") from error
    nodes = list(ast.walk(module))
    tests = {node.name for node in nodes if isinstance(node, DEFINITIONS) and node.name.startswith(TESTS)}
    imported = (node.asname or node.name for node in nodes if isinstance(node, ast.alias))
    tests |= {name for name in imported if name.startswith(("test_", "Test"))}
    acts = any(map(_acts, module.body))
    if path.match("test_*.py") or path.match("*_test.py"):
        return acts and not tests  # or they may come by `import *`, or be generated
    if not acts and module.body and isinstance(module.body[-1], DEFINITIONS):
        return False  # nothing calls it: a project's settings may give tests other names
    return tests <= {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}


def _acts(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    declarations = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
    return not is_docstring and not isinstance(statement, declarations)
