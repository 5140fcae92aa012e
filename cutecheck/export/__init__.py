"""A check as one script that needs only the DSL, torch and the standard library."""

from typing import TYPE_CHECKING

from cutecheck.base.paths import LEDGER, expose_suite
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry

if TYPE_CHECKING:
    from cutecheck.check.claim import Check


def script_for(check: "Check", data: str | None = None) -> str:
    """`data` names the one trial or part that the script holds."""
    expose_suite()
    from cutecheck.export.text import as_text

    script = check.script(data)
    for bug in check.bugs:
        entry = read_entry(LEDGER / f"{bug.name}.py")
        if entry.affects(release().version, release().cuda):
            script.title, script.upstream = f"{script.title} (a known bug: {entry.title})", entry.upstream
    return as_text(script)
