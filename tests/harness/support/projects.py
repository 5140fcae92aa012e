"""Small projects of tests, and the two ways in which a user runs them."""

import os
import subprocess
import sys
import textwrap
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import psutil

from cutecheck.base.paths import SUITE_ROOT, importable_from
from cutecheck.results import record

OPT_IN = 'pytest_plugins = ["cutecheck.plugin"]\n'
PATIENCE_SECONDS = 240
# A DSL that imports at once, and a driver that sees the cards of $CARDS, such as "8.0,9.0".
PRETENCE = {
    "cutlass/__init__.py": """
        import types
        __version__, CUDA_VERSION = "4.9.0", types.SimpleNamespace(major=12, minor=9)
        from cutlass import cute
    """,
    "cutlass/cute.py": "",
    "sitecustomize.py": """
        import os, sys
        sys.path.insert(0, os.path.dirname(__file__))  # before the installed DSL
        from cutecheck.host import gpu, tuning

        tuning.collect_garbage_seldom()

        def ask_driver():
            names = os.environ["CARDS"].split(",")
            if names == [""]:
                raise gpu.NoDriverError("no NVIDIA driver is installed")
            visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
            chosen = [int(index) for index in visible if index] or range(len(names))
            return tuple(gpu.Card(f"card {x}", tuple(map(int, names[x].split(".")))) for x in chosen), (13, 0)

        gpu.ask_driver, gpu.torch_build = ask_driver, lambda: ("2.13.0", "13.0")
    """,
}


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def results(self):
        assert (self.out / record.FILE_NAME).exists(), str(self)
        return record.load(self.out)

    @property
    def tests(self):
        """By name, without the file."""
        return {test.id.partition("::")[2]: test for test in self.results.tests}

    @property
    def outcomes(self):
        return {name: test.outcome for name, test in self.tests.items()}

    @property
    def summary(self):
        return self.stdout.partition("= cutecheck =")[2].partition("\n")[2].partition("\n==")[0]

    def assert_unable(self, *words):
        assert self.status == 2 and len(self.stderr.splitlines()) == 1, str(self)
        assert all(word in self.stderr for word in words), str(self)

    def __str__(self):
        return f"exit {self.status}\n{self.stdout}\n{self.stderr}"


class Project:
    """A folder to run in. Everything that a run writes, caches included, goes beside it."""

    def __init__(self, scratch, files=None, cards="", pretend=True):
        self.scratch, self.root, self.out = scratch, scratch / "project", scratch / "out"
        for name in ("project", "path", "tmp"):
            (scratch / name).mkdir()
        self.token = f"HARNESS_{uuid.uuid4().hex}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        path = [str(importable_from(scratch / "path")), os.environ.get("PYTHONPATH", "")]
        self.environment = inherited | {
            self.token: "1",
            "XDG_CACHE_HOME": str(scratch / "cache"),
            "TMPDIR": str(scratch / "tmp"),
            "PYTHONPATH": os.pathsep.join(x for x in path if x and Path(x) != SUITE_ROOT),
            "COLUMNS": "120",
            # Whatever else is installed would only slow each start.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_PLUGINS": "xdist.plugin",
        }
        self.write(files or {})
        if pretend:
            self.write(PRETENCE, scratch / "path")
            self.environment |= {"CARDS": cards}
            self.environment.pop("CUDA_VISIBLE_DEVICES", None)

    def write(self, files, folder=None):
        for name, text in files.items():
            path = (folder or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))

    def words(self, name):
        """What the project's tests wrote in a file."""
        return (self.root / name).read_text().split() if (self.root / name).exists() else []

    def start(self, module, *arguments):
        with (self.scratch / "stdout").open("w") as stdout, (self.scratch / "stderr").open("w") as stderr:
            return subprocess.Popen(
                [sys.executable, "-m", module, *map(str, arguments)],
                cwd=self.root,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                process_group=0,
            )

    def finish(self, process, linger=10):
        """No run may leave a process behind."""
        try:
            wait_until(lambda: process.poll() is not None)
            wait_until(lambda: not self.processes(), linger)
        finally:
            left = self.processes()
            commands = [" ".join(survivor.info["cmdline"] or [])[:200] for survivor in left]
            for survivor in left:
                survivor.kill()
        stdout, stderr = ((self.scratch / name).read_text(errors="replace") for name in ("stdout", "stderr"))
        finished = Finished(process.wait(), stdout, stderr, self.out)
        assert not commands, f"still running: {commands}\n{finished}"
        return finished

    def run(self, *arguments):
        return self.finish(self.start("cutecheck", "run", f"--out={self.out}", *arguments))

    def pytest(self, *arguments):
        """The project must opt in."""
        return self.finish(self.start("pytest", f"--out={self.out}", *arguments))

    def processes(self):
        everything = psutil.process_iter(["environ", "cmdline"])
        return [process for process in everything if self.token in (process.info["environ"] or {})]


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
