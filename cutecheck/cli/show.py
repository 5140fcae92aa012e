"""`cutecheck show`."""

import json
import re
import shutil
import signal
from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically


def show(
    instruction: Annotated[
        list[str],
        typer.Argument(
            metavar="INSTRUCTION",
            help="A PTX instruction, perhaps with operands; a descriptor; or a case's id.",
        ),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each operand's [row, column] by thread and value.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Draw it as an SVG too.")
    ] = None,
) -> None:
    """Print which lane and register holds each element of an operand, or decode a descriptor."""
    from cutecheck.show import chart_of
    from cutecheck.show.charts import Sheet
    from cutecheck.show.svg import as_svg
    from cutecheck.show.text import as_text

    if unknown := [word for word in instruction if re.match(r"-\D", word)]:
        raise UnableError(f"show has no option {unknown[0]}; it takes --json and -o FILE")
    if output and output.suffix.lower() != ".svg" and (output.suffix or output.exists()):
        raise UnableError(f"-o writes an SVG, so it takes a name that ends in .svg, not {output}")
    chart = chart_of(" ".join(instruction))
    if output:
        if isinstance(chart, Sheet):
            raise UnableError(f"-o draws registers, and there are none in this: {chart.title}")
        write_atomically(output.resolve(), as_svg(chart))
    signal.signal(
        signal.SIGPIPE, signal.SIG_DFL
    )  # a reader such as `head` may leave early, which is no fault
    print(
        json.dumps(chart.as_json()) if as_json else as_text(chart, shutil.get_terminal_size((160, 0)).columns)
    )
