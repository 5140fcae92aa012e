"""What differs between DSL releases, and every private DSL API, on the harness's side.

What an exported script needs as well is in `cutecheck.standalone`.
"""

import pkgutil
from functools import cache
from pathlib import Path
from typing import Any

from cutecheck.host.driver import NoDriverError, ask_driver
from cutecheck.host.release import release

OBJECT_SYMBOL = "cutecheck_kernel"


def has_api(dotted_name: str) -> bool:
    if dotted_name.endswith(".warp.MmaFP8Op") and release().version.startswith("4.5."):
        return not release().cuda.startswith("12.")  # that build has the name, and refuses every use
    try:
        pkgutil.resolve_name(dotted_name)
    except (ImportError, AttributeError):
        return False
    return True


@cache
def why_host_code_cannot_run() -> str:
    """Nothing if it can."""
    if release().version.startswith(("4.3.", "4.4.")):
        try:
            ask_driver()
        except NoDriverError as error:
            return f"DSL {release().version} runs host code only with a driver, and {error}"
    return ""


def why_ptx_cannot_run() -> str:
    """Nothing if it can."""
    return "" if can_load_objects() else f"DSL {release().version} can't load the code of an earlier card"


def why_tensors_lack_forms() -> str:
    """Nothing if they don't."""
    is_old = release().version.startswith(("4.3.", "4.4."))
    lacked = "unsigned or Boolean views, masked loads and stores, or short vectors of fp8"
    return f"DSL {release().version} has no {lacked}" if is_old else ""


def can_load_objects() -> bool:
    return not release().version.startswith("4.3.")


def export_object(compiled: Any) -> bytes:
    return bytes(compiled.dump_to_object(OBJECT_SYMBOL))


def load_object(path: Path) -> Any:
    from cutlass.cute.runtime import load_module

    return load_module(str(path))[OBJECT_SYMBOL]


def target_names() -> list[str]:
    """The enum moved in 4.7."""
    home = "enums" if has_api("cutlass.base_dsl.enums.Arch") else "arch"
    return list(pkgutil.resolve_name(f"cutlass.base_dsl.{home}:Arch").__members__)


def spelled_target(name: str) -> str:
    """CUDA 12 calls Thor sm_101, and CUDA 13 sm_110."""
    return name.replace("sm_110", "sm_101") if release().cuda.startswith("12.") else name
