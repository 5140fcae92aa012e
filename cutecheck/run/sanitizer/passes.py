"""One run for each of the sanitizer's tools, merged into one result."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.results.record import Results
from cutecheck.run.outputs import write_final
from cutecheck.run.runner import Run, with_path
from cutecheck.run.sanitizer import attach

WORST_FIRST = ("failed", "not_run", "known_bug", "passed")


def run_sanitized(run: Run, out: Path) -> Results | None:
    tools = run.selection.sanitize
    attach.program()
    if not machine().card:
        raise UnableError(f"compute-sanitizer has no GPU to attach to: {machine().problem}")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda tool: attach.prove(tool, with_path(SUITE_ROOT)), tools))
    merged = None
    for tool in tools:
        print(f"cutecheck: under compute-sanitizer's {tool}", flush=True)
        if len(tools) == 1:
            return run.execute(out, f"--cutecheck-sanitize={tool}")
        # Beside the merged files, where it is found if we are killed.
        with tempfile.TemporaryDirectory(prefix=f"{tool}-", dir=out) as folder:
            found = run.execute(Path(folder), f"--cutecheck-sanitize={tool}")
            if not found:
                return None
            merged = merge(merged, found) if merged else found
            if tool == tools[-1] or found.errors or not found.complete:
                write_final(merged, out)
                break
            write_final(
                replace(merged, complete=False, incomplete_reason=f"it was cut off after {tool}"), out
            )
    return merged


def merge(earlier: Results, later: Results) -> Results:
    """Each test keeps its worst outcome. Whether the whole is complete is the last run's to say."""
    worst_last = sorted([*later.tests, *earlier.tests], key=lambda test: -WORST_FIRST.index(test.outcome))
    tests = sorted({test.id: test for test in worst_last}.values(), key=lambda test: test.id)
    return replace(later, started=earlier.started, seconds=earlier.seconds + later.seconds, tests=tests)
