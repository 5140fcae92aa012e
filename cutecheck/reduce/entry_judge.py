"""The start of a kept entry. It runs the reduced script, which follows it, and gives our exit codes."""

import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ARGUMENTS: list[str] = []
SETTINGS: dict[str, str] = {}
SECONDS = 60.0
ENDING = ""  # how the bug ends the script, as a pattern
OUTPUT = ""  # and what it prints
SYMPTOM = ""


def run_and_judge() -> int:
    """The script runs in a child, since it may crash or hang."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    command = [sys.executable, "-u", str(Path(__file__).resolve()), *ARGUMENTS]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        child = os.environ | SETTINGS | {"CUTECHECK_SUBJECT": "1"}
        try:
            status = subprocess.call(command, cwd=folder, env=child, stdout=log, stderr=log, timeout=SECONDS)
            ending = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        except subprocess.TimeoutExpired:
            ending = "no end"
        log.seek(0)
        output = re.sub(r"\x1b\[[\d;]*m", "", log.read())
    print(output[-4000:])
    # An error quotes lines of this file, which are not what the script printed.
    source = {line.strip() for line in Path(__file__).read_text("utf-8").splitlines()} - {""}
    lines = [x for x in output.splitlines() if re.sub(r"^ *(> *)?\d+ \||^ ", "", x).strip() not in source]
    said = re.sub(r'"(\\.|[^"\\\n])*"\("[^"\n]*":\d+:\d+\)', "unknown", "\n".join(lines))
    if re.match(ENDING, ending) and re.search(OUTPUT, said, re.MULTILINE):
        print(f"BUG: {SYMPTOM}; right is a run that ends well without that")
        return 1
    if ending == "exit status 0":
        print("RIGHT: it ends well")
        return 0
    print(f"CANNOT TELL: it fails in another way, with {ending}")
    return 125


if __name__ == "__main__" and "CUTECHECK_SUBJECT" not in os.environ:
    sys.exit(run_and_judge())
