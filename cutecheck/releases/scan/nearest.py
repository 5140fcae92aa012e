"""The nearest release that has a name. Each release tried may need an install, so few are."""

import contextlib
import json
import time

from packaging.version import Version

from cutecheck.base.files import write_atomically
from cutecheck.ledger.table import RELEASES
from cutecheck.releases.index import releases_between
from cutecheck.releases.names import Indexed
from cutecheck.releases.scan.answers import ask, cache_folder
from cutecheck.releases.scan.findings import Finding, has

LISTING_SECONDS = 24 * 3600


def find_nearest(lacking: Indexed, missing: list[Finding], named: list[Version]) -> None:
    """Goes outward over the supported and the named releases, then into the gap before one that has it."""
    ladder = sorted({*map(Version, RELEASES), *named, lacking.version})
    start = ladder.index(lacking.version)
    for rung in sorted(set(range(len(ladder))) - {start}, key=lambda rung: (abs(rung - start), -rung)):
        if found := _settle(Indexed(ladder[rung], lacking.cuda), missing):
            missing = [finding for finding in missing if not finding.nearest]
            if rung > start:
                gap = _between(ladder[rung - 1], ladder[rung])
            else:
                gap = _between(ladder[rung], ladder[rung + 1])[::-1]
            for version in gap:
                settled = _settle(Indexed(version, lacking.cuda), found)
                found = [finding for finding in found if finding not in settled]


def _settle(release: Indexed, missing: list[Finding]) -> list[Finding]:
    if not missing:
        return []
    _, answers = ask(release, [finding.name for finding in missing])
    found = [finding for finding in missing if has(finding.name, answers)]
    for finding in found:
        finding.nearest = str(release)
    return found


def _between(older: Version, newer: Version) -> list[Version]:
    file = cache_folder() / f"between-{older}-{newer}.json"
    with contextlib.suppress(OSError, ValueError, TypeError):
        if time.time() - file.stat().st_mtime < LISTING_SECONDS:
            return list(map(Version, json.loads(file.read_text())))
    listed = releases_between(older, newer, prereleases=False)
    write_atomically(file, json.dumps(list(map(str, listed))))
    return listed
