"""Run a ledger's script in a process of its own, and learn whether its exit status is its own."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cutecheck.host.isolate import Ending, run_isolated
from cutecheck.host.warm import WarmPython
from cutecheck.run.sanitizer.attach import is_attached

# An uncaught error exits 1, and so do LLVM's fatal errors. Either would read as "the bug shows".
LAUNCHER = """
import gc, os, runpy, sys, traceback
script, receipt, launcher = sys.argv[1], sys.argv[2], os.getpid()
sys.argv, sys.path[0] = [script], os.path.dirname(script)
gc.set_threshold(50_000)  # or much of the time goes to walking through the DSL as it is imported
try:
    runpy.run_path(script, run_name="__main__")
except SystemExit as error:
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    if os.getpid() == launcher and [name for name in files if "<frozen" not in name][-1] == script:
        open(receipt, "w").close()
    raise
except Exception:
    traceback.print_exc()
    sys.exit(70)
else:
    open(receipt, "w").close()
finally:
    gc.freeze()
"""
# A script that ends by os._exit, or that executes itself again, vouches for its status by its last line.
VERDICTS = {
    0: re.compile(r"RIGHT\b"),
    1: re.compile(r"BUG\b"),
    125: re.compile(r"CANNOT TELL\b|OTHER SYMPTOM\b"),
}

_python = WarmPython()


@dataclass(frozen=True)
class Answer:
    ending: Ending
    said: str  # its last line
    is_its_own: bool


def end_warm_processes() -> None:
    _python.close()


def run_script(script: Path, folder: Path) -> Answer:
    """It has the time limit of the test that runs it."""
    receipt = folder / ".ended-by-itself"
    if is_attached():  # the sanitizer is proved to follow a new program, not a fork
        ending = run_isolated([sys.executable, "-c", LAUNCHER, script, receipt], timeout=None, cwd=folder)
    else:
        ending = _python.run(script, [receipt], timeout=None, launcher=LAUNCHER)
    said = (ending.stdout.strip() or ending.stderr.strip() or "it printed nothing").splitlines()[-1]
    verdict = VERDICTS.get(ending.status)
    return Answer(ending, said, bool(verdict and (receipt.exists() or verdict.match(said))))
