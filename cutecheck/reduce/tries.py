"""Run versions of a script on one release, each in an empty folder, so that none can change the user's."""

import ast
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cutecheck.host.isolate import run_isolated
from cutecheck.host.warm import WarmPython
from cutecheck.releases.names import Build
from cutecheck.releases.receipt import LAUNCHER, UNBUFFERED, read_receipt
from cutecheck.releases.sandbox import Sandbox, sandbox
from cutecheck.releases.script import Script, parsed, source_of
from cutecheck.releases.symptoms import Run, Seen, observe

GUARDS = Path(__file__).with_name("guards.py").read_text()


class Runner:
    def __init__(self, script: Script, box: Sandbox, python: WarmPython) -> None:
        self.script, self.build, self._box, self._python = script, box.environment.build, box, python
        start = time.monotonic()
        self.imported = box.environment.probe(box.variables)
        self.seconds_to_import = time.monotonic() - start
        python.seconds_to_import = 3 * self.seconds_to_import  # a script may import torch too
        self.why_not_forked = ""
        self.hurries = True  # a fork ends without taking the interpreter apart
        self.original = source_of(script.path)
        self._files = _named_files(script)
        self._scratch = Path(box.variables["TMPDIR"]).resolve()
        self._caches = [str(Path(box.variables[name]).resolve()) for name in ("TMPDIR", "XDG_CACHE_HOME")]
        beside = [str(script.path.resolve().parent), *filter(None, [box.variables.get("PYTHONPATH")])]
        self._variables = box.variables | UNBUFFERED | {"PYTHONPATH": os.pathsep.join(beside)}

    def run(self, source: str, seconds: float, *, fresh: bool = False, without_dsl: bool = False) -> Seen:
        """In a fork that has the DSL imported, unless it is to be fresh."""
        folder, receipt = self._emptied_folder(), self._scratch / "receipt"
        receipt.unlink(missing_ok=True)
        path = folder / self.script.path.name
        path.write_bytes(self.script.path.read_bytes() if source is self.original else source.encode())
        is_original = source is self.original and not without_dsl
        fence = f"fence({self._caches!r}, {str(self._scratch / 'deeds')!r}, {is_original})"
        start = f"run({LAUNCHER!r}, {self.hurries and not fresh})"
        launcher = "\n".join([GUARDS, fence, "replace_the_dsl()" * without_dsl, start])
        arguments: list[str | Path] = [receipt, *self.script.arguments[1:]]
        if fresh:
            command: list[str | Path] = [self._python.python, "-c", launcher, path, *arguments]
            ending = run_isolated(command, seconds, folder, self._variables | self._empty_caches())
        else:
            ending = self._python.run(
                path, arguments, timeout=seconds, cwd=folder, env=self._variables, launcher=launcher
            )
            self.why_not_forked = ending.why_fresh
        ending = replace(ending, stdout=ending.stderr + ending.stdout)
        return observe(Run(path, source, seconds, ending, read_receipt(receipt)), self.script.bad_if)

    def _emptied_folder(self) -> Path:
        folder = self._scratch / "try"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        for name, original in self._files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, folder / name)
        return folder

    def _empty_caches(self) -> dict[str, str]:
        """For the DSL's and the libraries' caches, which earlier tries have filled."""
        own = Path(self._box.variables["XDG_CACHE_HOME"])
        names = [name for name, value in self._box.variables.items() if Path(value).parent == own]
        folder = self._scratch / "caches"
        shutil.rmtree(folder, ignore_errors=True)
        for name in names:
            (folder / name).mkdir(parents=True)
        return {name: str(folder / name) for name in names}


@contextmanager
def runner(script: Script, build: Build) -> Iterator[Runner]:
    with sandbox(build, script.settings) as box:
        python = WarmPython(box.environment.python)
        try:
            yield Runner(script, box, python)
        finally:
            python.close()


def _named_files(script: Script) -> dict[Path, Path]:
    """Those that its strings and arguments name, beside it or in the working folder, by relative path."""
    constants = (node.value for node in ast.walk(parsed(script.path)) if isinstance(node, ast.Constant))
    arguments = (word.rpartition("=")[2] for word in script.arguments[1:])
    paths = {Path(text) for text in (*constants, *arguments) if isinstance(text, str)}
    names = [x for x in paths if x.parts and not x.is_absolute() and ".." not in x.parts]
    files: dict[Path, Path] = {}
    for root in (script.path.resolve().parent, Path.cwd()):
        # Unlike Path's, these two answer no for a text that can't be a path.
        folders = [Path(), *(name for name in names if os.path.isdir(root / name))]  # noqa: PTH112
        named = (folder / name for folder in folders for name in names)
        files |= {name: root / name for name in named if os.path.isfile(root / name)}  # noqa: PTH113
    return files
