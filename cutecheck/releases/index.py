"""Which releases of the DSL the package index holds."""

from contextlib import suppress

from packaging.version import Version

from cutecheck.base.errors import UnableError
from cutecheck.releases.installers import NotOnIndexError, choose
from cutecheck.releases.names import Build, Indexed, Latest, Wanted

DSL = "nvidia-cutlass-dsl"
YANK_SECONDS = 20  # a kept environment needs no index, so it must not wait long for one


def resolve(wanted: Wanted, prereleases: bool) -> Build:
    return Indexed(newest("", prereleases), wanted.cuda) if isinstance(wanted, Latest) else wanted


def newest(specifiers: str, prereleases: bool) -> Version:
    """Of the releases that are not yanked, and have a wheel for this Python."""
    return choose(DSL + specifiers, prereleases).version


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


def yank_warnings(build: Build) -> list[str]:
    """Asked at each use, since a release is often yanked after it has been pinned."""
    with suppress(UnableError):
        if isinstance(build, Indexed) and choose(f"{DSL}=={build.version}", True, YANK_SECONDS).is_yanked:
            return [f"{build.version} has been yanked from the index: its makers have withdrawn it"]
    return []
