"""The tables, by name. A row's PTX is the manual's for what the function's docstring says that it does."""

from cutecheck.cases.intrinsics.tables.atomics import ATOMICS
from cutecheck.cases.intrinsics.tables.barriers import BARRIERS, CLUSTERS
from cutecheck.cases.intrinsics.tables.bits import BITS
from cutecheck.cases.intrinsics.tables.exact_math import EXACT_MATH
from cutecheck.cases.intrinsics.tables.functions import FUNCTIONS
from cutecheck.cases.intrinsics.tables.indices import CLUSTER_INDICES, INDICES
from cutecheck.cases.intrinsics.tables.memory import MEMORY, ON_AMPERE
from cutecheck.cases.intrinsics.tables.packed import PACKED
from cutecheck.cases.intrinsics.tables.warp import WARPS

TABLES = {
    table.name: table
    for table in (
        *(INDICES, CLUSTER_INDICES, WARPS, BITS, MEMORY, ON_AMPERE, ATOMICS, BARRIERS, CLUSTERS),
        *(PACKED, EXACT_MATH, FUNCTIONS),
    )
}
