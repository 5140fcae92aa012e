"""The time to import the DSL and to compile, beside Python's own compiler. It needs no GPU."""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cutecheck.base.paths import importable_from
from cutecheck.bench import compile_round
from cutecheck.bench.figures import Findings, as_figure, host_name
from cutecheck.bench.timing import summarise
from cutecheck.host.isolate import Ending, run_isolated
from cutecheck.results.reasons import reason_in_output

NAMES = compile_round.NAMES
ROUNDS = 8
SECONDS_FOR_A_ROUND = 600  # on a loaded machine, with no bytecode yet
# The rounds are separate processes, but share the machine's state: its other load, and its caches.
BETWEEN_RUN_NOISE = 0.10


def measure_compiles(names: Sequence[str]) -> Ending:
    """Its value is the findings, unless a round failed."""
    rounds = []
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as scratch:
        variables = _variables(Path(scratch))
        command = [sys.executable, "-P", "-m", compile_round.__name__, *names]
        for _ in range(1 + ROUNDS):  # the first writes the bytecode, and reads the files into memory
            ending = run_isolated(command, SECONDS_FOR_A_ROUND, env=variables)
            if ending.status or ending.timed_out:
                return replace(ending, exception="" if ending.fault else reason_in_output(ending.stderr))
            rounds.append(json.loads(ending.stdout.splitlines()[-1]))
    findings = Findings()
    for name in names:
        comparison = summarise([times[name] for times in rounds[1:]], BETWEEN_RUN_NOISE)
        findings.figures.append(as_figure("compile", name, host_name(), "Python's compiler", comparison))
    return Ending(findings)


def _variables(scratch: Path) -> dict[str, str]:
    """One installer writes bytecode and another does not, which changes the import's time severalfold."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(importable_from(scratch))]))
    return os.environ | {
        "PYTHONPATH": path,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
        "CUTE_DSL_ARCH": compile_round.TARGET,
        "CUTE_DSL_DISABLE_FILE_CACHING": "1",
    }
