"""Listen to the DSL in a user's own processes: the kernels that it compiles, and what it deprecates.

Each process appends what it hears to one file, which `gather` turns into results. Nothing here may change
what their code does, or import the DSL before they do. Every Python that they start loads this module, so
it imports the rest only once the DSL is in use.
"""

import os
import sys
from collections.abc import Mapping

from cutecheck.host.imports import after_import

VARIABLE = "CUTECHECK_LISTENER"  # the folder for what is heard
STARTUP = f"{__path__[0]}/startup"


def with_listener(variables: Mapping[str, str], folder: os.PathLike[str]) -> dict[str, str]:
    """An environment in which every Python process listens from its start."""
    path = os.pathsep.join(filter(None, (STARTUP, variables.get("PYTHONPATH"))))
    return {**variables, VARIABLE: os.fspath(folder), "PYTHONPATH": path}


def listen() -> None:
    _call_after("cutlass", "hooks:attach")
    if sys.version_info[:2] == (3, 13):
        _call_after("typing_extensions", "deprecations:attach_to_decorator")


def _call_after(module: str, function: str) -> None:
    def call(imported: object) -> None:
        import pkgutil

        from cutecheck.run.listener import notebook

        # Their tests may start a Python that has the DSL, and lacks a package of ours.
        with notebook.harmless(f"could not listen in {sys.executable}"):
            pkgutil.resolve_name(f"{__name__}.{function}")()

    after_import(module, call)
