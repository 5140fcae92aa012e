"""The names that real kernel libraries use."""

import tomllib
from pathlib import Path


def used_names() -> dict[str, int]:
    """Each with the number of libraries that use it."""
    tables = tomllib.loads(Path(__file__).with_name("used.toml").read_text())
    return {
        f"{module}.{name}": int(libraries)
        for libraries, modules in tables.items()
        for module, names in modules.items()
        for name in names.split()
    }
