"""Listen to the DSL in a user's own processes: the kernels that it compiles, and what it deprecates.

Each process appends what it hears to one file, which `gather` turns into results. Nothing here may change
what their code does, or import the DSL before they do. Every Python that they start loads this module, so
it imports the rest only once the DSL is in use.
"""

import os
from collections.abc import Mapping

from cutecheck.host.imports import after_import

VARIABLE = "CUTECHECK_LISTENER"  # the folder for what is heard
STARTUP = f"{__path__[0]}/startup"


def with_listener(variables: Mapping[str, str], folder: os.PathLike[str]) -> dict[str, str]:
    """An environment in which every Python process listens from its start."""
    path = os.pathsep.join(filter(None, (STARTUP, variables.get("PYTHONPATH"))))
    return {**variables, VARIABLE: os.fspath(folder), "PYTHONPATH": path}


def listen() -> None:
    def attach(cutlass: object) -> None:
        from cutecheck.run.listener import hooks

        hooks.attach()

    after_import("cutlass", attach)
