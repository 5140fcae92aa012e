"""Put what a run's processes heard into its results."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.results import ptx
from cutecheck.results.decoding import from_json
from cutecheck.results.record import CodeWarning, KernelResult, Results
from cutecheck.results.words import counted, one_line
from cutecheck.run.listener import notebook
from cutecheck.run.listener.naming import by_name

INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
Heard = list[dict[str, Any]]


def gather(results: Results, folder: Path, out: Path | None = None) -> None:
    """Once, when the user's tests or their script have ended. `out` is the folder of the results."""
    heard: dict[str, Heard] = defaultdict(list)
    for topic, facts in notebook.read(folder):
        heard[topic].append(facts)
    found = (from_json(CodeWarning, facts) for facts in heard["warning"])
    results.code_warnings = sorted({replace(one, file=_shown(one.file)) for one in found})
    results.warnings += sorted({one_line(facts["text"]) for facts in heard["trouble"]})
    results.warnings += _of_their_cache(heard["load"], results.started, bool(heard["compile"]))
    kernels = _kernels(heard["kernel"])
    results.kernels |= kernels
    try:
        if out:
            ptx.keep(filter(None, (kernel.ptx_sha256 for kernel in kernels.values())), folder, out)
    except (OSError, UnableError) as error:
        results.warnings.append(f"the kernels' PTX was not kept: {error}")


def is_accounted_for(folder: Path) -> bool:
    """Whether anything was compiled, or else known to come from a cache."""
    return any(topic in ("compile", "kernel", "load") for topic, _ in notebook.read(folder))


def _kernels(heard: Heard) -> dict[str, KernelResult]:
    """What one worker compiled, another may take from the DSL's cache."""
    seen = {facts["cache_key"] for facts in heard if facts["ptx_sha256"]} - {None}
    kept = (facts for facts in heard if facts["ptx_sha256"] or facts["cache_key"] not in seen)
    return by_name(from_json(KernelResult, facts) for facts in kept)


def _of_their_cache(loads: Heard, started: str, has_compiled: bool) -> list[str]:
    """A file that this run has written was seen as it was compiled."""
    start = datetime.fromisoformat(started).timestamp()
    files = sorted({facts["file"] for facts in loads if facts["written"] < start or not has_compiled})
    if not files:
        return []
    return [
        f"not seen: {counted(len(files), 'kernel')} that came from the project's own cache, such as "
        f"{_shown(files[0])}. Empty that cache, or try --no-cache"
    ]


def _shown(file: str) -> str:
    """The same in every release's environment."""
    return INSTALLED.sub("", file).removeprefix(f"{Path.cwd()}/")
