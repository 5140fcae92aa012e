"""The frame of every exported script: its header, its imports and its verdict."""

import json
import sys
import textwrap
from functools import cache

from packaging.version import Version

from cutecheck import __version__
from cutecheck.check.script import Script
from cutecheck.export.lift import Import, Lifted, import_lines, used_names
from cutecheck.export.prune import pruned_kernel
from cutecheck.results.record import Environment
from cutecheck.run.environment import describe
from cutecheck.standalone.verdict import continue_in_a_child

WIDTH = 110
SECONDS = 120
LIBRARIES = {"cutlass": "cutlass", "cute": "cutlass.cute as cute", "torch": "torch"}
BEFORE_CONTROL = 'report("CANNOT TELL: the control failed")'
BEFORE_SUBJECT = 'report("BUG: the check raised the error above, crashed or ran out of time")'
AT_THE_END = 'report(f"BUG: {fault}" if fault else "RIGHT: nothing differs")'

environment = cache(describe)


def as_text(script: Script) -> str:
    opening, copied, constants = Lifted(), Lifted(), list(script.constants)
    opening.add(continue_in_a_child)
    if script.kernel is not None:
        source, construction = pruned_kernel(script.kernel, script.method)
        copied.add(type(script.kernel), source)
        constants.insert(0, f"KERNEL = {construction}")
    for helper in script.helpers:
        copied.add(helper)
    steps = [BEFORE_CONTROL, *script.control, "", BEFORE_SUBJECT, *script.subject, AT_THE_END]
    own = [*script.sources, "\n".join(constants), "\n".join(steps)]
    imports = opening.imports | copied.imports | _imports_of("\n".join(own), copied)
    standard = {one for one in imports if one.is_standard}
    settings = "".join(f", {name}={json.dumps(value)}" for name, value in script.settings.items())
    sections = [
        "\n".join([*_header(script, environment()), "", *import_lines(standard)]),
        *opening.definitions.values(),
        f"report = continue_in_a_child(seconds={SECONDS}{settings})",
        "\n".join(import_lines(imports - standard)),
        *copied.definitions.values(),
        *own,
    ]
    return "\n\n\n".join(section.rstrip() for section in sections if section) + "\n"


def _imports_of(source: str, copied: Lifted) -> set[Import]:
    """The modules that a check's own lines use."""
    bound = {*copied.definitions, *(one.bound for one in copied.imports)}
    names = [name for name in used_names(source, unbound_only=True) if name not in bound]
    modules = [name for name in names if name in LIBRARIES or name in sys.stdlib_module_names]
    return {Import("", LIBRARIES.get(name, name)) for name in modules}


def _header(script: Script, made_on: Environment) -> list[str]:
    fields = {
        "title": script.title,
        "upstream": script.upstream,
        "dsl": f"=={Version(made_on.dsl).base_version}",
        "cuda": f"=={made_on.cuda.partition('.')[0]}.*",
        "gpu": script.gpu,
        "symptom": "fill in: the line that this script prints",
    }
    card = f"{made_on.gpus[0]}, driver {made_on.driver}" if made_on.gpus else "no GPU"
    versions = f"DSL {made_on.dsl} (CUDA {made_on.cuda}), torch {made_on.torch}, Python {made_on.python}"
    made = f"Made by cutecheck {__version__} on {versions}, {card}."
    prose = " ".join(["Exit 0: right, 1: wrong, 125: can't tell.", *script.remarks, made])
    docstring = textwrap.wrap('"""' + json.dumps(prose)[1:-1] + '"""', WIDTH, break_long_words=False)
    return [
        "# /// cutecheck",
        *(f"# {name} = {json.dumps(value)}" for name, value in fields.items()),
        "# ///",
        *docstring,
    ]
