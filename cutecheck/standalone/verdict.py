"""How an exported script ends: with one line, and 0, 1 or 125, whatever becomes of its check."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def continue_in_a_child(seconds: int, **settings: str) -> Any:
    """Run this file again, and exit as its last report says, so that a crash or a hang has a verdict too."""
    if "VERDICT_FILE" in os.environ:
        signal.alarm(seconds)
        return Path(os.environ["VERDICT_FILE"]).write_text
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CUTE_DSL_")}
    with tempfile.TemporaryDirectory() as scratch, tempfile.NamedTemporaryFile("r") as file:
        environment = {**inherited, **settings, "VERDICT_FILE": file.name, "TMPDIR": scratch}
        status = subprocess.call([sys.executable, __file__], env=environment)
        report = file.read()
    if not report or status == -signal.SIGKILL:
        report = "CANNOT TELL: it was killed or an import failed"
    verdict, *details = report.splitlines()
    if status < 0:
        verdict += f" ({signal.Signals(-status).name})"
    print(*details, verdict, sep="\n")
    sys.exit({"RIGHT": 0, "BUG": 1}.get(verdict.partition(":")[0], 125))
