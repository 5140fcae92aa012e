"""The families of MMA instructions, from the PTX manual. A new family is a module, and a name below."""

from cutecheck.oracle.families.warp import SPARSE_WARP_MMA, WARP_MMA
from cutecheck.oracle.families.warpgroup import WARPGROUP_MMA

FAMILIES = {family.name: family for family in (WARP_MMA, SPARSE_WARP_MMA, WARPGROUP_MMA)}
