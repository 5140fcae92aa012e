"""`cutecheck bench`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import expose_suite
from cutecheck.host.gpu import machine

PARTS = {"compile": "", "launch": "sm_80", "memory": "sm_80", "gemm": "sm_90a"}  # and the GPU that each needs


def bench(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the results go. Tests already stored there are kept.")
    ] = Path("cutecheck-results"),
    only: Annotated[
        str | None, typer.Option(metavar="PARTS", help=f"Separated by commas: {', '.join(PARTS)}.")
    ] = None,
) -> None:
    """Time compiles, launches, memory-bound kernels and a tuned GEMM, each beside a peer.

    With no GPU it times the compiles, and the GEMM needs a Hopper. Each result is checked before it is timed.
    Exit 1 if one is wrong. Use `compare` to find a slowdown.
    """
    asked = list(PARTS) if only is None else only.lower().replace(",", " ").split()
    if not asked or not set(asked) <= PARTS.keys():
        raise UnableError(f"--only takes some of {', '.join(PARTS)}, not {only!r}")
    lacks = {part: why for part in asked if PARTS[part] and (why := machine().lacks(PARTS[part]))}
    left_out = [f"the {part} part was not run: it {why}" for part, why in lacks.items()]
    if only and left_out:
        raise UnableError(left_out[0])
    expose_suite()

    from cutecheck.bench.session import run_benchmark
    from cutecheck.run.outputs import claimed

    parts = [part for part in PARTS if part in asked and part not in lacks]
    with claimed(out) as folder:
        raise typer.Exit(run_benchmark(machine().card, folder, parts=parts, left_out=left_out))
