"""Whether the installed release is one of some, or has a known bug."""

from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from cutecheck.base.paths import LEDGER
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry


def is_installed(releases: str) -> bool:
    return Version(release().version).base_version in SpecifierSet(releases)


@cache
def is_present(bug: str) -> bool:
    return read_entry(LEDGER / f"{bug}.py").affects(release().version, release().cuda)
