"""The tables, by name. A row's PTX is the manual's for what the function's docstring says that it does."""

from cutecheck.cases.intrinsics.tables.assembly import ASSEMBLY
from cutecheck.cases.intrinsics.tables.atomics import ATOMICS
from cutecheck.cases.intrinsics.tables.barriers import BARRIERS
from cutecheck.cases.intrinsics.tables.bits import BITS
from cutecheck.cases.intrinsics.tables.clusters import CLUSTERS
from cutecheck.cases.intrinsics.tables.conversions import CONVERSIONS
from cutecheck.cases.intrinsics.tables.exact_math import EXACT_MATH
from cutecheck.cases.intrinsics.tables.functions import FUNCTIONS
from cutecheck.cases.intrinsics.tables.indices import CLUSTER_INDICES, INDICES
from cutecheck.cases.intrinsics.tables.memory import MEMORY, ON_AMPERE
from cutecheck.cases.intrinsics.tables.packed import PACKED
from cutecheck.cases.intrinsics.tables.primitive_barriers import PRIMITIVE_BARRIERS
from cutecheck.cases.intrinsics.tables.primitives import PRIMITIVES
from cutecheck.cases.intrinsics.tables.warp import WARPS

TABLES = {
    table.name: table
    for table in (
        *(INDICES, CLUSTER_INDICES, WARPS, BITS, ASSEMBLY, MEMORY, ON_AMPERE, ATOMICS, BARRIERS, CLUSTERS),
        *(PACKED, CONVERSIONS, EXACT_MATH, FUNCTIONS, PRIMITIVES, PRIMITIVE_BARRIERS),
    )
}
