"""Asking a build about names. What it has once said is kept, and needs no environment again."""

import contextlib
import hashlib
import importlib.util
import json
import site
import sys
from collections.abc import Iterable
from pathlib import Path

from cutecheck.base import paths
from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder, write_atomically
from cutecheck.host.isolate import describe_status, run_isolated
from cutecheck.releases.environments import IMPORT_SECONDS, Imported
from cutecheck.releases.install import fingerprint
from cutecheck.releases.names import Build, Installed, Local, file_name
from cutecheck.releases.sandbox import sandbox
from cutecheck.releases.scan import lookup
from cutecheck.releases.scan.lookup import Answer
from cutecheck.releases.scan.name import DSL, Name
from cutecheck.results.reasons import reason_in_output

Answers = dict[Name, Answer]


def cache_folder() -> Path:
    return writable_folder(paths.cache_home() / "scan")


def ask(build: Build, names: Iterable[Name]) -> tuple[str, Answers]:
    """The build's version, and its answer for every step of every name."""
    steps = {step for name in {Name.of_module(DSL), *names} for step in name.steps()}
    owner = hashlib.sha256(repr((sys.prefix, str(build))).encode()).hexdigest()[:12]
    file, stamp = cache_folder() / f"{file_name(build)}-{owner}.json", _stamp(build)
    version, known = "", {}
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if (kept := json.loads(file.read_text()))["stamp"] == stamp:
            version, known = kept["version"], {key: Answer(*said) for key, said in kept["answers"].items()}
    if new := sorted(step for step in steps if step.key not in known):
        version, fresh = _look_up(build, new)
        known |= fresh
        write_atomically(file, json.dumps({"stamp": stamp, "version": version, "answers": known}))
    return version, {step: known[step.key] for step in steps}


def _look_up(build: Build, names: list[Name]) -> tuple[str, dict[str, Answer]]:
    with sandbox(build, {}) as box:
        print(f"Looking up names in {build}", file=sys.stderr, flush=True)
        questions, answers = (Path(box.variables["TMPDIR"], name) for name in ("questions", "answers"))
        questions.write_text(json.dumps(names))
        box.variables.pop("CUTE_DSL_WARNINGS_IGNORE", None)
        command = [box.environment.python, "-P", "-m", lookup.__name__, questions, answers]
        ending = run_isolated(command, IMPORT_SECONDS, env=box.variables)  # type: ignore[arg-type]
        if not answers.exists():
            reason = ending.fault or reason_in_output(ending.stderr) or describe_status(ending.status)
            raise UnableError(f"can't look up names in {build}: {reason}")
        reply = json.loads(answers.read_text())
        imported = Imported(**reply["imported"])
        box.environment.check(imported)
    return imported.version, {key: Answer(*said) for key, said in reply["answers"].items()}


def _stamp(build: Build) -> str:
    """Parts of the DSL exist only beside another package, so any install makes the answers stale."""
    if isinstance(build, Installed):
        spec = importlib.util.find_spec(DSL)
        if not spec or not spec.origin:
            raise UnableError("no DSL is installed: name a release, such as --dsl latest")
        build = Local(Path(spec.origin).parent)
    installs = [folder.stat().st_mtime_ns for folder in map(Path, site.getsitepackages()) if folder.exists()]
    facts = fingerprint(build), sys.version, installs, Path(lookup.__file__).read_bytes()
    return hashlib.sha256(repr(facts).encode()).hexdigest()
