"""Asking the package index. uv goes first, as it is quick and shares files between environments.

It gets pip's settings, but is stricter than pip, as about an extra index that is down or a certificate.
So where uv fails on a machine whose pip is set up, pip has the last word.
"""

import importlib.util
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.version import Version

from cutecheck.base.errors import UnableError
from cutecheck.host.isolate import Ending, describe_status, run_isolated
from cutecheck.releases import pip_settings
from cutecheck.releases.passwords import without_passwords

QUESTION_SECONDS, INSTALL_SECONDS = 300, 1800
UV_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
HOLD_URLS = (*UV_INDEX_VARIABLES, "UV_FIND_LINKS", "all_proxy", "ALL_PROXY", *pip_settings.PROXIES)
UV_PIN_VARIABLES = ("UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE", "UV_REQUIRE_HASHES")
# Against settings that would change what pip installs, or where. An empty value would not override them.
PIP_OVERRIDES = {
    "PIP_CONSTRAINT": os.devnull,
    **dict.fromkeys(
        ("PIP_USER", "PIP_REQUIRE_VIRTUALENV", "PIP_REQUIRE_HASHES", "PIP_PRE", "PIP_QUIET", "PIP_DRY_RUN"),
        "0",
    ),
}
NOTHING_FITS = ("No solution found", "No matching distribution")  # uv's words, and pip's


class NotOnIndexError(UnableError):
    """The index answered, and has nothing that fits."""


@dataclass(frozen=True)
class Choice:
    """The release that the index gives for a requirement."""

    version: Version
    is_yanked: bool


def choose(requirement: str, prereleases: bool, seconds: float = QUESTION_SECONDS) -> Choice:
    with tempfile.NamedTemporaryFile("w", suffix=".in") as wanted:
        print(requirement, file=wanted, flush=True)
        options = ["--no-deps", "--no-header", "--no-annotate", "--resolution=highest"]
        options.append(f"--prerelease={'allow' if prereleases else 'disallow'}")
        ending = _uv(["compile", wanted.name, *options], seconds)
    if not ending.status:
        pin = next(line for line in ending.stdout.splitlines() if "==" in line and line[0].isalpha())
        return Choice(Version(pin.partition("==")[2].split()[0]), "is yanked" in ending.stderr)
    options = ["--no-deps", "--dry-run", "--ignore-installed", "--report=-", *["--pre"] * prereleases]
    ending = _pip_after(ending, [*options, "--", requirement], seconds)
    _require_success(ending, f"can't find {requirement} on the index", seconds)
    [chosen] = json.loads(ending.stdout)["install"]
    return Choice(Version(chosen["metadata"]["version"]), "yanked version" in ending.stderr)


def install(requirement: str, target: Path, *options: str) -> None:
    """`options` are among those that uv and pip share."""
    ending = _uv(["install", "--target", str(target), *options, "--", requirement], INSTALL_SECONDS)
    if ending.status:
        # pip would leave out, or replace, a folder that `target` has already, and the DSL's wheels share one.
        with tempfile.TemporaryDirectory(dir=target.parent) as staged:
            arguments = ["--target", staged, "--no-compile", *options, "--", requirement]
            ending = _pip_after(ending, arguments, INSTALL_SECONDS)
            _require_success(ending, f"can't install {requirement}", INSTALL_SECONDS)
            shutil.copytree(staged, target, copy_function=os.replace, dirs_exist_ok=True)


def _uv(arguments: Sequence[str], seconds: float) -> Ending:
    pip = pip_settings.read()
    own = {name: value for name, value in os.environ.items() if value and name not in UV_PIN_VARIABLES}
    flags: list[str] = []
    if _uv_has_its_own_index():
        variables = pip_settings.routes_for_uv(pip) | own
    else:
        flags, sources = pip_settings.sources_for_uv(pip)
        variables = sources | own | pip_settings.routes_for_uv(pip)
    verb, *rest = arguments
    # An empty project keeps the pins in the user's pyproject.toml out of it.
    with tempfile.TemporaryDirectory() as project:
        flags += ["--color=never", "--no-progress", "--project", project, "--python", sys.executable]
        return run_isolated([_find_uv(), "pip", verb, *flags, *rest], seconds, env=variables)


def _pip_after(uv: Ending, arguments: Sequence[str], seconds: float) -> Ending:
    """How `pip install` ends, or how uv did where pip has nothing to add."""
    # Of the two, only pip trusts the system's certificates by default.
    may_do_better = pip_settings.read() or "certificate" in uv.stderr
    is_uv_in_charge = _uv_has_its_own_index() or os.environ.get("UV_OFFLINE")
    if uv.timed_out or is_uv_in_charge or not may_do_better or not importlib.util.find_spec("pip"):
        return uv
    quietly = ["--quiet", "--no-input", "--no-color", "--disable-pip-version-check"]
    command = [sys.executable, "-P", "-m", "pip", "install", *quietly, *arguments]
    pip = run_isolated(command, seconds, env=os.environ | PIP_OVERRIDES)
    if not pip.status and not _has_nothing(uv):
        _warn_once(f"pip goes on where uv stopped, so a newer release may be missed: {_complaint(uv)}")
    # pip reports an index that is out of reach as one that has nothing, so uv's account is the better one.
    return uv if pip.status and not _has_other_releases(pip) else pip


def _has_other_releases(pip: Ending) -> bool:
    return re.search(r"\(from versions: \d", pip.stderr) is not None


def _require_success(ending: Ending, failure: str, seconds: float) -> None:
    if ending.timed_out:
        raise UnableError(f"{failure}: no answer after {seconds:g} s")
    if ending.status:
        kind = NotOnIndexError if _has_nothing(ending) else UnableError
        raise kind(f"{failure}: {_complaint(ending)}")


def _has_nothing(ending: Ending) -> bool:
    return any(words in ending.stderr for words in NOTHING_FITS)


def _complaint(ending: Ending) -> str:
    said = re.sub(r"^.*?(?<!\S)(error|ERROR): ", "", " ".join(ending.stderr.split()))
    urls = [*pip_settings.read().values(), *(os.environ.get(name, "") for name in HOLD_URLS)]
    return without_passwords(said, urls) or describe_status(ending.status)


@cache
def _warn_once(warning: str) -> None:
    print(f"cutecheck: warning: {warning}", file=sys.stderr)


def _uv_has_its_own_index() -> bool:
    return any(os.environ.get(name) for name in UV_INDEX_VARIABLES)


def _find_uv() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError) as error:
        if program := shutil.which("uv"):
            return program
        raise UnableError("uv is missing: install it, or name a folder that has the DSL unpacked") from error
