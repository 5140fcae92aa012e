"""A case as one script that needs only the DSL, torch and the standard library."""

from typing import Any, Literal

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER, expose_suite
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry
from cutecheck.results.record import Depth

Check = Depth | Literal["wiring"]  # the compile depth has two
FAULTY_ON_PURPOSE = (
    "The kernel loads past the last tile on purpose, and its record must show just those loads."
)


def script_for(case: Any, depth: Check, data: str | None = None) -> str:
    """`data` names the one trial that a run's script holds. A case with a method `script` writes its own."""
    if data is not None and (depth != "run" or hasattr(case, "script")):
        raise UnableError("--data names the inputs of a launch, and this test has none to choose from")
    if hasattr(case, "script"):
        return str(case.script(depth))
    expose_suite()
    from cutecheck.export import by_depth

    if depth == "other":
        raise UnableError(
            f"{case.id} has a script for the layout, compile or run depth, and this test is at none"
        )
    writers = {
        "layout": by_depth.layout_script,
        "compile": by_depth.compile_script,
        "wiring": by_depth.wiring_script,
    }
    script = by_depth.run_script(case, data) if depth == "run" else writers[depth](case)
    for name, _ in case.known_bugs("compile" if depth == "wiring" else depth):
        entry = read_entry(LEDGER / f"{name}.py")
        if entry.affects(release().version, release().cuda):
            script.title, script.upstream = f"{script.title} (a known bug: {entry.title})", entry.upstream
    if getattr(case.kernel, "fault", ""):
        script.remarks.append(FAULTY_ON_PURPOSE)
    return script.text()
