"""Run workers under compute-sanitizer, each with a log of its own, so that a finding belongs to one test."""

import os
import re
import shlex
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.host.isolate import run_isolated
from cutecheck.host.programs import find_program
from cutecheck.results.record import TestResult

# Each tool, with the fault that proves it and the words in which it must report that.
TOOLS = {
    "memcheck": ("overrun", "Invalid __global__ write"),
    "racecheck": ("race", "Race reported"),
    "synccheck": ("wrong_mask", "Barrier error"),
    "initcheck": ("unwritten", "Uninitialized __global__ memory read"),
}
LOG_VARIABLE = "CUTECHECK_SANITIZER_LOG"
CHATTER = (
    r"COMPUTE-SANITIZER|\w+ SUMMARY|Target application returned"
    r"|Error: (?:process didn't|Target application term)"
)
FINDING = re.compile(rf"^=+ (?!{CHATTER})(\S.*)", re.MULTILINE)
TENSOR_OPS = "--check-tensor-ops"  # TMA and WGMMA. It is off by default, and older versions lack it
SETTLE_SECONDS = 0.03  # another process writes the log


def tools_named(text: str) -> list[str]:
    tools = list(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    if unknown := [name for name in tools if name not in TOOLS]:
        raise UnableError(f"--sanitize takes some of {','.join(TOOLS)}, not {unknown[0]!r}")
    return tools


def program() -> str:
    found = find_program("compute-sanitizer")
    if not found:
        raise UnableError(
            "compute-sanitizer is missing: install the CUDA toolkit, or nvidia-cuda-sanitizer-api"
        )
    return found


def python_under(tool: str, folder: Path, python: str | None = None) -> list[str]:
    """A command that stands in for Python. Torch's allocator would hide overruns and unwritten memory."""
    options = ["--tool", tool, "--report-api-errors", "no", "--target-processes", "all"]
    options += ["--show-backtrace", "device"]
    options += [TENSOR_OPS, "yes"] if TENSOR_OPS in _usage() else []
    options += ["--padding", "1024"] if tool == "memcheck" else []
    script = folder / f"{tool}.sh"
    write_atomically(
        script,
        f"export {LOG_VARIABLE}={shlex.quote(str(folder / tool))}-$$.sanitizer\n"
        "export PYTORCH_NO_CUDA_MEMORY_CACHING=1\n"
        f'exec {shlex.join([program(), *options])} --log-file "${LOG_VARIABLE}" '
        f'{shlex.join(shlex.split(python) if python else [sys.executable])} "$@"\n',
    )
    return ["sh", str(script)]


@cache
def _usage() -> str:
    return run_isolated([program(), "--help"], timeout=30).stdout


def prove(tool: str, environment: dict[str, str]) -> None:
    """A sanitizer that can't attach finds nothing, so it must first catch a kernel known to be faulty."""
    fault, words = TOOLS[tool]
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        command = [*python_under(tool, Path(folder)), "-P", "-m", "cutecheck.run.sanitizer.proof", fault]
        ending = run_isolated(command, timeout=300, env=environment)
        log = "".join(path.read_text(errors="replace") for path in Path(folder).glob("*.sanitizer"))
    if words not in log:
        said = (
            FINDING.findall(log)[:1]
            or (ending.stdout + ending.stderr).strip().splitlines()[-1:]
            or ["nothing"]
        )
        raise UnableError(
            f"compute-sanitizer can't attach: {tool} missed a planted fault, and said: {said[0]}"
        )


def is_attached() -> bool:
    return LOG_VARIABLE in os.environ


def claim_findings() -> str:
    """In a worker: what the tool has found. The worker ends after the first, so all of it is this test's."""
    if not is_attached():
        return ""
    log = Path(os.environ[LOG_VARIABLE])
    time.sleep(SETTLE_SECONDS)
    if not _findings(log):
        return ""
    time.sleep(10 * SETTLE_SECONDS)
    log.with_suffix(".claimed").touch()
    return _findings(log)


def claim_for_dead_worker(folder: Path, pid: int) -> str:
    """After a fault, torch may abort a worker before it has read its own log."""
    for log in folder.glob(f"*-{pid}.sanitizer"):
        log.with_suffix(".claimed").touch()
        return _findings(log)
    return ""


def unclaimed_findings(folder: Path) -> list[TestResult]:
    """Those that came too late for their test still fail the run."""
    logs = [log for log in sorted(folder.glob("*.sanitizer")) if not log.with_suffix(".claimed").exists()]
    return [
        TestResult(f"compute-sanitizer::{log.stem}", "run", "failed", text.splitlines()[0], message=text)
        for log in logs
        if (text := _findings(log))
    ]


def _findings(log: Path) -> str:
    text = log.read_text(errors="replace") if log.exists() else ""
    first = FINDING.search(text)
    return f"{log.name.partition('-')[0]}: {first[1]}\n{text[first.start() :][:6000]}" if first else ""
