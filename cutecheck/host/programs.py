"""Find NVIDIA's command-line tools."""

import shutil
from functools import cache


@cache
def find_program(name: str) -> str | None:
    """On PATH, in one of NVIDIA's wheels, or in the CUDA toolkit."""
    from cuda import pathfinder

    return shutil.which(name) or pathfinder.find_nvidia_binary_utility(name)
