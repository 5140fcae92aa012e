"""What the import of the DSL changes in the program that makes it."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

IMPORT_WATCHER = """
import json, logging, os, random, signal, sys

def state():
    return {
        "environment": dict(os.environ),
        "signals": {str(number): signal.getsignal(number) for number in signal.valid_signals()},
        "logging": {"level": logging.root.level, "handlers": list(logging.root.handlers)},
        "process": {"folder": os.getcwd(), "arguments": list(sys.argv), "random": random.getstate()},
    }

before = state()
import cutlass.cute
changed = {
    kind: sorted(name for name in {*now, *before[kind]} if now.get(name) != before[kind].get(name))
    for kind, now in state().items()
}
print(json.dumps(changed))
"""


@functools.cache
def changes_of_an_import() -> dict[str, list[str]]:
    # This process has imported the DSL, so its present environment may already hold what the import writes.
    settings = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    environment = dict(x.split("=", 1) for x in settings if "=" in x and not x.startswith("CUTE_DSL_"))
    command = [sys.executable, "-P", "-c", IMPORT_WATCHER]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"the import failed in a new process: {done.stderr[-500:]}")
    return json.loads(done.stdout.splitlines()[-1])


def changed_by_import(kind: str) -> list[str]:
    return changes_of_an_import()[kind]
