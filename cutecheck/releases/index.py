"""The package index, reached only through uv, so that listing and installing agree on what it holds."""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from packaging.version import Version

from cutecheck.base.errors import UnableError
from cutecheck.releases.names import Build, Indexed, Latest, Wanted

DSL = "nvidia-cutlass-dsl"
UV_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
UV_PIN_VARIABLES = ("UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE", "UV_REQUIRE_HASHES")
PIP_SECTIONS = ("global", "install", ":env:")  # a later one wins


class NotOnIndexError(UnableError):
    """The index answered, and has nothing that fits."""


def resolve(wanted: Wanted, prereleases: bool) -> Build:
    return Indexed(newest("", prereleases), wanted.cuda) if isinstance(wanted, Latest) else wanted


def newest(specifiers: str, prereleases: bool) -> Version:
    """Of the releases that are not yanked, and have a wheel for this Python."""
    options = ["--no-deps", "--no-header", "--no-annotate", "--resolution=highest"]
    options.append(f"--prerelease={'allow' if prereleases else 'disallow'}")
    pins = _uv("compile", ["-", *options], f"can't find {DSL}{specifiers} on the index", DSL + specifiers)
    return Version(pins.partition(f"{DSL}==")[2].split()[0])


def releases_between(older: Version, newer: Version, prereleases: bool) -> list[Version]:
    """Oldest first, without the ends. uv has no listing, so it is asked for the newest of the rest."""
    newest("", prereleases=True)  # an index that is out of reach must not read as one with nothing between
    seen = [older, newer]
    while True:
        unseen = "".join(f",!={version}" for version in seen)
        try:
            seen.append(newest(f">={older},<={newer}{unseen}", prereleases))
        except NotOnIndexError:
            return sorted(seen[2:])


def install(requirement: str, target: Path, *options: str) -> None:
    _uv("install", ["--target", str(target), *options, "--", requirement], f"can't install {requirement}")


def _uv(verb: str, arguments: Sequence[str], failure: str, stdin: str = "") -> str:
    flags, variables = _index_settings()
    variables |= {name: value for name, value in os.environ.items() if name not in UV_PIN_VARIABLES}
    # An empty project keeps the pins in the user's pyproject.toml out of it.
    with tempfile.TemporaryDirectory() as project:
        common = ["--quiet", "--color=never", "--project", project, "--python", sys.executable, *flags]
        command = [_find_uv(), "pip", verb, *common, *arguments]
        done = subprocess.run(
            command, input=stdin, env=variables, capture_output=True, text=True, errors="replace"
        )
    if done.returncode:
        kind = NotOnIndexError if "No solution found" in done.stderr else UnableError
        raise kind(f"{failure}: {' '.join(done.stderr.split()).removeprefix('error: ')}")
    return done.stdout


def _find_uv() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError) as error:
        if program := shutil.which("uv"):
            return program
        raise UnableError("uv is missing: install it, or name a folder that has the DSL unpacked") from error


def _index_settings() -> tuple[list[str], dict[str, str]]:
    """pip's settings as uv's flags and variables. A URL may hold a password, so none goes into a flag."""
    pip = _pip_settings()
    variables = {"SSL_CERT_FILE": pip.get("cert"), "UV_INSECURE_HOST": pip.get("trusted-host")}
    flags = []
    if not any(os.environ.get(name) for name in UV_INDEX_VARIABLES):
        # pip passes over a folder that is missing, and uv would stop.
        links = [link for link in pip.get("find-links", "").split() if "://" in link or Path(link).exists()]
        variables |= {
            "UV_DEFAULT_INDEX": pip.get("index-url"),
            "UV_EXTRA_INDEX_URL": pip.get("extra-index-url"),
            "UV_FIND_LINKS": ",".join(links),
            "UV_INDEX_STRATEGY": pip.get("extra-index-url") and "unsafe-best-match",  # as pip merges indexes
        }
        flags = ["--no-index"] if pip.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
    return flags, {name: " ".join(value.split()) for name, value in variables.items() if value}


def _pip_settings() -> dict[str, str]:
    listed = _pip_files() | {
        f":env:.{name[4:].lower().replace('_', '-')}": value
        for name, value in os.environ.items()
        if name.startswith("PIP_")
    }
    return {
        key.removeprefix(f"{section}."): value
        for section in PIP_SECTIONS
        for key, value in listed.items()
        if key.startswith(f"{section}.")
    }


@cache
def _pip_files() -> dict[str, str]:
    """Only pip knows where its files are. A virtual environment made by uv has none, but PATH may."""
    for pip in ([sys.executable, "-P", "-m", "pip"], ["pip"], ["pip3"]):
        if shutil.which(pip[0]):
            done = subprocess.run([*pip, "config", "list"], capture_output=True, text=True, errors="replace")
            if not done.returncode:
                pairs = (line.partition("=") for line in done.stdout.splitlines())
                return {
                    key: ast.literal_eval(value) for key, _, value in pairs if value.startswith(("'", '"'))
                }
    return {}
