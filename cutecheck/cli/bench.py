"""`cutecheck bench`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import expose_suite
from cutecheck.host.gpu import machine


def bench(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the results go. Tests already stored there are kept.")
    ] = Path("cutecheck-results"),
) -> None:
    """Time a tuned GEMM beside cuBLAS, on a Hopper GPU.

    Each result is checked before it is timed. Exit 1 if one is wrong. Use `compare` to find a slowdown.
    """
    lack, card = machine().lacks("sm_90a"), machine().card
    if lack or not card:
        raise UnableError(f"the benchmark {lack}")
    expose_suite()

    from cutecheck.bench.session import run_benchmark
    from cutecheck.run.outputs import claimed

    with claimed(out) as folder:
        raise typer.Exit(run_benchmark(card, folder))
