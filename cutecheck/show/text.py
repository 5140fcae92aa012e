"""A chart for the terminal."""

from collections.abc import Iterator

from cutecheck.show.charts import Chart, Fragments, Sheet


def as_text(chart: Chart | Sheet, width: int) -> str:
    if isinstance(chart, Sheet):
        pitch = max(map(len, chart.fields))
        rows = (
            f"  {name:<{pitch}}  {'none' if value == [] else value}" for name, value in chart.fields.items()
        )
        return "\n".join([chart.title, *rows, *chart.notes])
    opening = [f"{chart.title} (needs {chart.needs})", *chart.legend]
    return "\n".join([*opening, *(line for operand in chart.operands for line in _grid(operand, width))])


def _grid(operand: Fragments, width: int) -> Iterator[str]:
    """A matrix that is wider than the terminal comes in bands of columns."""
    cells = [[f"T{','.join(map(str, x.threads))}:{x.register}" for x in row] for row in operand.holders()]
    pitch = 1 + max(len(cell) for row in cells for cell in row)
    band = 1 << (max(1, (width - 3) // pitch).bit_length() - 1)
    yield from ("", operand.heading)
    for first in range(0, len(cells[0]), band):
        columns = range(first, min(first + band, len(cells[0])))
        yield from [""] * bool(first)
        yield "   " + "".join(f"{column:>{pitch}}" for column in columns)
        for number, row in enumerate(cells):
            yield f"{number:>3}" + "".join(f"{row[column]:>{pitch}}" for column in columns)
