"""Tiny stand-ins for the DSL, as folders and as wheels on a local index."""

import os
import subprocess
import sys
import textwrap
import zipfile
from dataclasses import replace
from pathlib import Path

from cutecheck.base import paths
from cutecheck.results.record import Environment, LoadError, Results, Selection, TestResult

PACKAGE = "nvidia_cutlass_dsl/dsl_packages/cutlass"
CUTE = "from ..base_dsl.compiler import Compiler\ndef compile(value): return Compiler().compile(value)\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    return folder


def dsl_files(version, cuda=12, source=""):
    head = f"import types\n__version__ = '{version}'\n"
    head += f"CUDA_VERSION = types.SimpleNamespace(major={cuda}, minor=1)\n"
    return {
        f"{PACKAGE}/__init__.py": head + source,
        f"{PACKAGE}/base_dsl/__init__.py": "",
        f"{PACKAGE}/base_dsl/compiler.py": "class Compiler:\n    def compile(self, value): return value\n",
        f"{PACKAGE}/cute/__init__.py": CUTE,
    }


def dsl_folder(folder, version="5.0.0", source=""):
    return write(folder, dsl_files(version, source=source))


def wheel(index, name, version, files, requires=()):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: cu13"]
    files = files | {
        f"{stem}.dist-info/METADATA": "\n".join(metadata + [f"Requires-Dist: {need}" for need in requires]),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{stem}.dist-info/RECORD"] = "".join(
        f"{path},,\n" for path in [*files, f"{stem}.dist-info/RECORD"]
    )
    folder = index / name
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    links = (f'<a href="{path.name}">{path.name}</a>' for path in folder.glob("*.whl"))
    (folder / "index.html").write_text("\n".join(links))
    return folder / f"{stem}-py3-none-any.whl"


def publish(index, version, source="", requires=()):
    return wheel(index, "nvidia-cutlass-dsl", version, dsl_files(version, source=source), requires)


def yank(index, version):
    page, link = index / "nvidia-cutlass-dsl/index.html", f'href="nvidia_cutlass_dsl-{version}-'
    page.write_text(page.read_text().replace(link, f"data-yanked {link}"))


def use_index(monkeypatch, folder):
    """An empty local index that only pip's settings name, and empty caches."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    (folder / "index").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (folder / "index").as_uri())
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    return folder / "index"


def invocation(*arguments):
    """As an installed one runs: without this checkout's `kernels` on the path."""
    offered = Path(os.environ["XDG_CACHE_HOME"]).with_name("offered")
    offered.mkdir(exist_ok=True)
    path = os.pathsep.join([str(paths.importable_from(offered)), *filter(None, [os.getenv("PYTHONPATH")])])
    command = [sys.executable, "-P", "-m", "cutecheck", *map(str, arguments)]
    return command, os.environ | {"PYTHONPATH": path}


def cutecheck(*arguments, cwd):
    command, variables = invocation(*arguments)
    return subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=600)


def lacking(*files):
    """A run in which one test passed, and these other files did not load."""
    return replace(results(a="passed"), errors=[LoadError(name, "ImportError: gone") for name in files])


def results(dsl="5.0.0", error="", complete=True, **outcomes):
    tests = [
        TestResult(
            f"test_it.py::test_{name}", "other", outcome, "" if outcome == "passed" else f"{name} is off"
        )
        for name, outcome in outcomes.items()
    ]
    errors = [LoadError("conftest.py", error)] if error else []
    reason = "" if complete else "a worker was lost"
    return Results(
        "2026-01-01", complete, Environment(dsl, "12.9"), Selection(), tests, reason, errors=errors
    )
