"""Tripwires: warn where a user's code meets a known bug that would raise no error.

A tripwire only reads. It builds no operation, so the code that is generated is the same with it and without.
"""

from cutecheck.base.paths import LEDGER
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry
from cutecheck.run.listener.tripwires import hardware, layouts, numbers, regions, syntax, views
from cutecheck.run.listener.tripwires.watching import lay

TRIPWIRES = [wire for module in (hardware, layouts, numbers, regions, syntax, views) for wire in module.WIRES]


def attach() -> None:
    for wire in TRIPWIRES:
        entry = read_entry(LEDGER / f"{wire.entry}.py")
        if entry.affects(release().version, release().cuda):
            lay(wire, entry)
