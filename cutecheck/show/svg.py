"""A chart as a picture: B above C and A to its left, so that a row and a column meet in their sum."""

from xml.etree.ElementTree import Element, SubElement, tostring

from cutecheck.show.charts import Chart, Fragments

CELL_HEIGHT, LINE, MARGIN, RULER = 42, 18, 20, 26
DIGIT, LETTER = 6.5, 7.5  # generous widths, in a cell and in a heading
HUES = (210, 35, 135, 350, 270, 60, 180, 15)  # of the 8 groups of 4 lanes
STYLE = """
text { font: 13px sans-serif; fill: #1b1f24 }
.title { font-weight: bold }
.cells text { font: 10px monospace; text-anchor: middle }
.cells rect { stroke: #fff }
.cells .index { fill: #59636e }
.cells .place { font-size: 9px; fill: #3d444d }
"""


def as_svg(chart: Chart) -> str:
    operands = {operand.name: operand for operand in chart.operands}
    cells = [cell for operand in chart.operands for row in operand.holders() for cell in row]
    pitch = round(12 + DIGIT * max(6, *(len(_threads(cell.threads)) for cell in cells)))

    def extent(name: str) -> tuple[float, int]:
        """With its heading and rulers."""
        if name not in operands:
            return 0, 0
        rows, columns = (operands[name].where.max(axis=(0, 1)) + 1).tolist()
        width = max(RULER + columns * pitch, LETTER * len(operands[name].heading))
        return width + MARGIN, 2 * LINE + rows * CELL_HEIGHT + MARGIN

    lines = [
        f"{chart.title} (needs {chart.needs})",
        *chart.legend,
        "A cell's last line is its row and column.",
    ]
    top, last = 2 * MARGIN + LINE * len(lines), chart.operands[-1].name
    right, bottom = MARGIN + extent("A")[0], top + extent("B")[1]
    corners = {"A": (MARGIN, bottom), "B": (right, top), last: (right, bottom)}
    width = round(
        max(right + max(extent("B")[0], extent(last)[0]), 2 * MARGIN + LETTER * max(map(len, lines)))
    )
    height = bottom + extent(last)[1]
    size = {"width": str(width), "height": str(height)}
    svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    SubElement(svg, "title").text = chart.title
    SubElement(svg, "style").text = STYLE
    SubElement(svg, "rect", size, fill="#fff")
    for number, line in enumerate(lines):
        _write(svg, line, MARGIN, MARGIN + LINE * (number + 1), "" if number else "title")
    for name, operand in operands.items():
        _draw(
            SubElement(svg, "g", id=name, transform="translate({} {})".format(*corners[name])), operand, pitch
        )
    return tostring(svg, encoding="unicode") + "\n"


def _draw(group: Element, operand: Fragments, pitch: int) -> None:
    _write(group, operand.heading, RULER, LINE - 5, "title")
    grid = SubElement(group, "g", {"class": "cells"}, transform=f"translate({RULER} {2 * LINE})")
    holders = operand.holders()
    for column in range(len(holders[0])):
        _write(grid, str(column), (column + 0.5) * pitch, -5, "index")
    for row, cells in enumerate(holders):
        y = row * CELL_HEIGHT
        _write(grid, str(row), -RULER / 2, y + 25, "index")
        for column, cell in enumerate(cells):
            quad, member = divmod(cell.threads[0] % 32, 4)
            place = {"x": column * pitch, "y": y, "width": pitch, "height": CELL_HEIGHT}
            fill = f"hsl({HUES[quad]},70%,{91 - 6 * member}%)"
            SubElement(grid, "rect", {name: str(value) for name, value in place.items()}, fill=fill)
            _write(grid, _threads(cell.threads), (column + 0.5) * pitch, y + 13)
            _write(grid, cell.register, (column + 0.5) * pitch, y + 25)
            _write(
                grid, f"{row},{column}", (column + 0.5) * pitch, y + 37, "place"
            )  # the rulers may be far away


def _threads(threads: list[int]) -> str:
    return f"T{','.join(map(str, threads))}"


def _write(parent: Element, words: str, x: float, y: float, style: str = "") -> None:
    SubElement(parent, "text", {"class": style} if style else {}, x=f"{x:g}", y=f"{y:g}").text = words
