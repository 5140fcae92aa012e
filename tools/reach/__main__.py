"""Run the suite, and rewrite the table of reached names in docs/coverage.md. Arguments go to pytest."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.host.release import release
from tools.reach.names import used_names
from tools.reach.watch import LOG_VARIABLE, LOOKED_UP, RAN
from tools.tables import rewrite_table


def reached_names(arguments: list[str]) -> set[str]:
    command = [sys.executable, "-m", "pytest", "-p", "tools.reach.watch", "-n", "auto", "--no-cache", "-q"]
    with tempfile.NamedTemporaryFile("r") as log:
        environment = {**os.environ, LOG_VARIABLE: log.name}
        if subprocess.call([*command, "--ignore=tests/bugs", *arguments], cwd=SUITE_ROOT, env=environment):
            sys.exit("the suite failed, so the table stays as it is")
        events = set(Path(log.name).read_text().splitlines())
    return {name for name in used_names() if {f"{LOOKED_UP} {name}", f"{RAN} {name}"} <= events}


def share(reached: set[str], names: set[str]) -> str:
    count = len(names & reached)
    return f"{count} of {len(names)} ({100 * count // len(names)} %)"


def table(reached: set[str]) -> str:
    used = used_names()
    by_all = {name for name, libraries in used.items() if libraries == 3}
    setting = f"DSL {release().version} and {machine().card or 'no GPU'}"
    lines = [
        f"With {setting}, the suite reaches {share(reached, set(used))}.",
        f"Of the names that all three libraries use, in bold below, it reaches {share(reached, by_all)}.",
        "",
        "| Module | Reached | Not reached |",
        "|---|---|---|",
    ]
    cells: dict[str, dict[bool, list[str]]] = defaultdict(lambda: {True: [], False: []})
    for name in sorted(used):
        module, _, short = name.rpartition(".")
        cells[module][name in reached].append(f"**`{short}`**" if name in by_all else f"`{short}`")
    lines += [f"| `{x}` | {' '.join(cells[x][True])} | {' '.join(cells[x][False])} |" for x in sorted(cells)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    rewrite_table("coverage.md", "reach", table(reached_names(sys.argv[1:])))
