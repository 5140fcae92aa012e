"""Each operation of the layout algebra against its definition. `cutecheck hunt` tries many more inputs."""

from cutecheck.cases.algebra.operations import algebra_case
from cutecheck.cases.algebra.snippets import SnippetCheck
from cutecheck.cases.selecting import each
from cutecheck.oracle.algebra import Layout

PADDED = Layout((6, (2, 4)), (9, (1, 2)))
NESTED = Layout(((2, 3), (4, 1, 2)), ((1, 16), (2, 7, 0)))
SWIZZLED = Layout((8, 64), (64, 1), swizzle=(3, 3, 3))
BLOCK, GRID = Layout((2, 5), (5, 1)), Layout((3, 4), (1, 3))

CASES = [
    algebra_case("composition", PADDED, Layout((4, 3), (3, 1))),
    algebra_case("composition", NESTED, Layout((2, 3, 4), (0, 2, 6))),
    algebra_case("composition", PADDED, (Layout(3, 2), 4)),
    algebra_case("composition", SWIZZLED, Layout((8, 4), (64, 2))),
    algebra_case("complement", Layout((2, 3), (12, 2)), 48),
    algebra_case("complement", Layout((4, 1, 2), (2, 5, 0)), 20),
    algebra_case("coalesce", Layout((2, (1, 6), 3), (1, (6, 2), 0))),
    algebra_case("coalesce", PADDED, (1, 1)),
    algebra_case("logical_divide", PADDED, Layout((2, 2), (1, 6))),
    algebra_case("logical_divide", Layout(10, 3), Layout(4, 1)),
    algebra_case("zipped_divide", PADDED, (Layout(2, 3), 4)),
    algebra_case("zipped_divide", SWIZZLED, (4, 16)),
    algebra_case("tiled_divide", NESTED, (2, Layout(2, 2))),
    algebra_case("flat_divide", PADDED, (3, 2)),
    algebra_case("logical_product", Layout((2, 2), (4, 1)), Layout((2, 3), (1, 2))),
    algebra_case("logical_product", BLOCK, (Layout(5, 1), 3)),
    *(
        algebra_case(f"{style}_product", BLOCK, GRID)
        for style in ("zipped", "tiled", "flat", "blocked", "raked")
    ),
    algebra_case("right_inverse", Layout((3, 2, 4), (4, 24, 1))),
    algebra_case("left_inverse", Layout((3, 4), (8, 2))),
    algebra_case("slice_", NESTED, ((None, 2), None)),
    algebra_case("slice_", SWIZZLED, (5, None)),
    algebra_case("slice_and_offset", (4, (None, 3)), PADDED),
    algebra_case("local_tile", Layout((6, 8), (8, 1), start=5), (3, 2), (1, None)),
    algebra_case("dice", NESTED, ((1, None), 1)),
    algebra_case("crd2idx", (5, 27), SWIZZLED),
]


@each(SnippetCheck, CASES)
def test_layouts(check, verify):
    verify(check)
