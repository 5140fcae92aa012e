"""The PTX that the cases of MMAs, copies and whole products watch. None of it may come unasked."""

from cutecheck.oracle.families import FAMILIES

COPIES = r"(ld|st)matrix|cp\."
SYNCHRONISATION = r"fence\.(proxy|mbarrier)|m?bar(rier)?\.|setmaxnreg"
TENSOR_CORE_PTX = "|".join(
    [*(family.watched for family in FAMILIES.values()), r"fma\.", COPIES, SYNCHRONISATION]
)
