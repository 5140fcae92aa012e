"""A virtual environment for each build: the caller's own packages, with only the DSL replaced."""

import hashlib
import importlib.metadata
import json
import os
import shlex
import shutil
import site
import sys
import sysconfig
import venv
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from cutecheck.base import paths
from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder, write_atomically
from cutecheck.host.isolate import describe_status, run_isolated
from cutecheck.releases import shelf
from cutecheck.releases.index import yank_warnings
from cutecheck.releases.install import ROOT, fingerprint, install_dsl, install_missing
from cutecheck.releases.names import Build, Indexed, Installed, file_name
from cutecheck.results.reasons import reason_in_output

IMPORT_SECONDS = 300
LOCK_SECONDS = 3600  # for another command to install the same build
PROBE = """
import json
from cutecheck.host.release import release
print("\\nimported", json.dumps(vars(release()), default=str))
"""


class WontImportError(UnableError):
    """The build is installed, and `import cutlass` fails."""

    def __init__(self, build: Build, reason: str, output: str) -> None:
        super().__init__(f"{build} can't be imported: {reason}")
        self.reason, self.output = reason, output


@dataclass(frozen=True)
class Imported:
    version: str
    cuda: str
    path: str

    def __str__(self) -> str:
        return f"DSL {self.version}, CUDA {self.cuda}"


@dataclass
class Environment:
    build: Build
    root: Path
    warnings: list[str] = field(default_factory=list)

    @property
    def python(self) -> Path:
        return self.root / "bin" / "python"

    @property
    def site(self) -> Path:
        return Path(sysconfig.get_path("purelib", "venv", {"base": str(self.root)}))

    @property
    def extras(self) -> Path:
        """What the DSL needs and the caller lacks. It comes last on the path, so it hides nothing."""
        return self.root / "extras" / "site-packages"

    def probe(self, variables: dict[str, str]) -> Imported:
        """What a process really imports here, which must be what was asked for."""
        ending = run_isolated([self.python, "-P", "-c", PROBE], IMPORT_SECONDS, env=variables)
        _, answered, answer = ending.stdout.rpartition("\nimported ")
        if ending.status or not answered:
            reason = ending.fault or reason_in_output(ending.stderr) or describe_status(ending.status)
            raise WontImportError(self.build, reason, ending.stderr)
        imported = Imported(**json.loads(answer.splitlines()[0]))
        self.check(imported)
        return imported

    def check(self, imported: Imported) -> None:
        build = self.build
        if not isinstance(build, Installed) and not Path(imported.path).is_relative_to(self.site):
            raise UnableError(f"asked for {build}, but the DSL was imported from {imported.path}")
        if isinstance(build, Indexed):
            same_release = Version(Version(imported.version).base_version) == Version(
                build.version.base_version
            )
            if not same_release or not imported.cuda.startswith(f"{build.cuda}."):
                raise UnableError(f"asked for {build}, but its environment imports {imported}")


def prepare(build: Build) -> Environment:
    """Make the build's environment, or bring the kept one up to date."""
    owner = repr((sys.prefix, sys.version, paths.PACKAGE, str(build)))
    name = f"{file_name(build)}-{hashlib.sha256(owner.encode()).hexdigest()[:12]}"
    environment = Environment(build, writable_folder(shelf.folder()) / name)
    with shelf.changing(environment.root, LOCK_SECONDS):
        shelf.hold(environment.root)
        stamp, wanted = environment.root / shelf.STAMP, fingerprint(build).encode()
        if not (stamp.is_file() and stamp.read_bytes() == wanted and environment.python.exists()):
            _create(environment)
            write_atomically(stamp, wanted)
        environment.warnings = install_missing(build, environment.site, environment.extras)
        _share_packages(environment)
        _share_scripts(environment)
    environment.warnings += yank_warnings(build)
    return environment


def _create(environment: Environment) -> None:
    shutil.rmtree(environment.root, ignore_errors=True)
    try:
        venv.create(environment.root, symlinks=True)
        install_dsl(environment.build, environment.site)
    except BaseException:
        shutil.rmtree(environment.root, ignore_errors=True)
        raise


def _share_packages(environment: Environment) -> None:
    """`addsitedir` also runs the caller's .pth files, on which editable installs depend."""
    sites = {*site.getsitepackages(), site.getusersitepackages()}
    shared = [*(folder for folder in sys.path if folder in sites), str(environment.extras)]
    # The caller's DSL, or one on PYTHONPATH, has put itself first by now. This one goes before it.
    first = [*environment.site.glob(f"{ROOT}/*_packages"), paths.importable_from(environment.site)]
    lines = [f"import site; site.addsitedir({folder!a})" for folder in shared]
    lines.append(f"import sys; sys.path[:0] = {list(map(str, first))!a}")
    write_atomically(environment.site / "zz_cutecheck.pth", "\n".join(lines) + "\n")


def _share_scripts(environment: Environment) -> None:
    """The caller's `pytest` names the caller's Python, so in a shell script it would test the wrong DSL."""
    for entry in importlib.metadata.entry_points(group="console_scripts"):
        script = environment.root / "bin" / entry.name
        if entry.name != "python" and os.sep not in entry.name and not script.exists():
            call = f"import pkgutil, sys; sys.argv[0] = {entry.name!a}; "
            call += f"sys.exit(pkgutil.resolve_name({f'{entry.module}:{entry.attr}'!a})())"
            command = shlex.join([str(environment.python), "-P", "-c", call])
            write_atomically(script, f'#!/bin/sh\nexec {command} "$@"\n')
            script.chmod(0o755)
