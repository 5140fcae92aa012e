"""One reduction, from the user's script to the file that is written."""

import ast
import contextlib
import re
import shlex
import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.reduce.criterion import Criterion
from cutecheck.reduce.layout import formatted
from cutecheck.reduce.search import smaller_scripts
from cutecheck.reduce.syntax import WIDTH
from cutecheck.releases.symptoms import Kind, Symptom
from cutecheck.results.words import one_line

FRESH_RUNS = 2  # of the result


class OutOfTimeError(Exception):
    pass


@dataclass
class Reduction:
    original: str
    criterion: Criterion
    output: Path
    deadline: float
    tries: int = 0
    is_finished: bool = False  # no edit is left to try
    steps: list[str] = field(default_factory=list)  # each smaller than the last

    def shrink(self, on_try: Callable[[], object]) -> None:
        def shows(source: str) -> bool:
            on_try()
            if time.monotonic() >= self.deadline:
                raise OutOfTimeError
            self.tries += 1
            return self.criterion.shows(source)

        plain = ast.unparse(ast.parse(self.original)) + "\n"
        if not self.criterion.shows(plain):
            name = self.criterion.runner.script.path
            raise UnableError(
                f"{name} fails otherwise without its comments and layout, so it can't be reduced"
            )
        self.steps.append(plain)
        with contextlib.suppress(OutOfTimeError):
            for smaller in smaller_scripts(plain, shows, keeps_loops=self.criterion.first.has_hung):
                self.steps.append(smaller)
            self.is_finished = True

    def write(self) -> str:
        """The smallest step that also fails in new processes, which is returned without its heading.

        The very smallest is written first, so that a second Ctrl-C loses nothing.
        """
        write_atomically(self.output, self._heading() + self.steps[-1])
        backs = [*(2**power for power in range((len(self.steps) - 1).bit_length())), len(self.steps)]
        runs = 1 if self.criterion.first.has_hung else FRESH_RUNS
        for step in (self.steps[-back] for back in backs):
            # The second form is for a script that minds where its lines are.
            for text in (self._heading() + formatted(step), step + self._heading()):
                if all(self.criterion.shows(text, fresh=True) for _ in range(runs)):
                    write_atomically(self.output, text)
                    return step
            self.is_finished = False
        self.output.unlink()
        raise UnableError(f"{self.criterion.runner.script.path} fails only sometimes in a new process")

    def _heading(self) -> str:
        runner, good = self.criterion.runner, self.criterion.good
        said = f"On DSL {runner.imported.version} {described(self.criterion.symptom)}"
        said += f" (not on {good.imported.version})" if good else ""
        said += f" (run it with {shlex.join(runner.script.arguments[1:])})" * bool(
            runner.script.arguments[1:]
        )
        # In a comment at the top, Python would take `coding:` for the file's encoding.
        said = re.sub(r"coding(?=[:=])", "coding ", one_line(said, 1000))
        return "".join(f"# {line}\n" for line in textwrap.wrap(said, WIDTH - 2))


def described(symptom: Symptom) -> str:
    if symptom.kind == Kind.OUTPUT:
        return f"it prints: {one_line(symptom.words, 200)}"
    last_line = f", after: {symptom.words}" if symptom.kind == Kind.EXIT and symptom.words else ""
    return f"it gives {one_line(symptom.text + last_line, 200)}"
