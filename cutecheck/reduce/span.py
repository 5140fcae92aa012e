"""The releases that have a bug, found by bisecting outwards from one that does."""

from packaging.version import Version

from cutecheck.ledger.table import RELEASES
from cutecheck.releases import index
from cutecheck.releases.bisect import Judge, Trial, Verdict, narrow
from cutecheck.releases.names import Indexed


def span_around(known: Indexed, judge: Judge) -> str:
    """As version specifiers. Both ends were seen to be bad. The range is open if the newest release is."""
    oldest, newest = Version(RELEASES[0]), index.newest("", prereleases=False)
    between = index.releases_between(oldest, newest, prereleases=False) if oldest < newest else []
    releases = [Indexed(version, known.cuda) for version in sorted({oldest, *between, newest})]
    older = [release for release in releases if release.version < known.version]
    newer = [release for release in releases if release.version > known.version]
    first, last = _furthest_bad(older, known, judge), _furthest_bad(newer[::-1], known, judge)
    later = [release for release in newer if release.version > last.version]
    return f">={first.version}" + (f",<{later[0].version}" if later else "")


def _furthest_bad(releases: list[Indexed], known: Indexed, judge: Judge) -> Indexed:
    """The releases come from the far end towards the known one."""
    far = judge(releases[0]).verdict if releases else None
    if far in (None, Verdict.BAD):
        return releases[0] if releases else known

    def as_the_far_end(release: Indexed) -> Trial:
        """Where that can't tell, most cannot, and stepping around them would install them all."""
        trial = judge(release)
        return Trial(Verdict.GOOD, trial.why) if trial.verdict == far else trial

    return narrow([*releases[1:], known], Verdict.BAD, as_the_far_end)[-1]
