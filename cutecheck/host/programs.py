"""Find NVIDIA's command-line tools."""

import os
import shutil
import sys
from functools import cache
from pathlib import Path


@cache
def find_program(name: str) -> str | None:
    """On PATH, in the CUDA toolkit, or in one of NVIDIA's wheels."""
    toolkits = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    wheels = [root for site in sys.path for root in sorted(Path(site).glob("nvidia/*"), reverse=True)]
    roots = [*map(Path, filter(None, toolkits)), *wheels]
    folders = [str(root / folder) for root in roots for folder in ("bin", name)]
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(folders))
