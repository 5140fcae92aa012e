"""Put what a run's processes heard into its results."""

import re
from dataclasses import replace
from pathlib import Path

from cutecheck.results.decoding import from_json
from cutecheck.results.record import CodeWarning, Results
from cutecheck.results.words import one_line
from cutecheck.run.listener import notebook

INSTALLED = re.compile(r".*/(?:site|dist)-packages/")


def gather(results: Results, folder: Path) -> None:
    """Once, when the user's tests or their script have ended and `results.tests` is whole."""
    heard = list(notebook.read(folder))
    found = (from_json(CodeWarning, facts) for topic, facts in heard if topic == "warning")
    results.code_warnings = sorted({replace(one, file=_shown(one.file)) for one in found})
    results.warnings += sorted({one_line(facts["text"]) for topic, facts in heard if topic == "trouble"})


def _shown(file: str) -> str:
    """The same in every release's environment."""
    return INSTALLED.sub("", file).removeprefix(f"{Path.cwd()}/")
