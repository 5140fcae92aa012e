"""The frame of every exported script: its header, its imports, its verdict and its length."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from packaging.version import Version

from cutecheck import __version__
from cutecheck.export.lift import Import, Lifted, import_lines, lift, without_docstring
from cutecheck.export.shorten import WIDTH, tightened
from cutecheck.results.record import Environment
from cutecheck.run.environment import describe
from cutecheck.standalone.verdict import continue_in_a_child

SHORT = 150  # lines; a script should have fewer
SECONDS = 120
BODY_MAY_USE = ("pkgutil", "tempfile", "torch")
BEFORE_CONTROL = 'report("CANNOT TELL: the control failed")'
BEFORE_SUBJECT = 'report("BUG: the check raised the error above, crashed or ran out of time")'
AT_THE_END = 'report(f"BUG: {fault}" if fault else "RIGHT: nothing differs")'

environment = cache(describe)


@dataclass
class Script:
    title: str
    remarks: list[str]  # sentences for its docstring
    lifted: Sequence[Lifted]
    constants: list[str]
    control: list[str]  # statements that end the script if it can't tell
    subject: list[str]  # statements that leave what is wrong, or nothing, in `fault`
    gpu: str = "none"
    upstream: str = ""
    settings: dict[str, str] = field(default_factory=dict)  # the DSL's environment variables

    def text(self) -> str:
        """Blank lines and the helpers' docstrings are given up where that alone makes it short."""
        forms = [self._laid_out(*gaps) for gaps in ((2, 2), (1, 1), (1, 0))]
        forms += [tightened(self._laid_out(gap, 0)) for gap in (1, 0)]
        return next((text for text in forms if text.count("\n") < SHORT), forms[0])

    def _laid_out(self, between_sections: int, between_blocks: int) -> str:
        def definitions(part: Lifted) -> list[str]:
            return [x if between_blocks == 2 else without_docstring(x) for x in part.definitions.values()]

        opening = lift(continue_in_a_child)
        imports = opening.imports.union(*(part.imports for part in self.lifted))
        body = "\n".join([*self.constants, *self.control, *self.subject])
        imports |= {Import("", name) for name in BODY_MAY_USE if f"{name}." in body}
        standard = {x for x in imports if x.is_standard}
        settings = "".join(f", {name}={json.dumps(value)}" for name, value in self.settings.items())
        sections = [
            ["\n".join([*self._header(environment()), *import_lines(standard)])],
            [*definitions(opening), f"report = continue_in_a_child(seconds={SECONDS}{settings})"],
            ["\n".join(import_lines(imports - standard))],
            *map(definitions, self.lifted),
            [
                "\n".join(self.constants),
                "\n".join([BEFORE_CONTROL, *self.control, BEFORE_SUBJECT, *self.subject, AT_THE_END]),
            ],
        ]
        texts = [("\n" * (between_blocks + 1)).join(blocks) for blocks in sections]
        texts = [text if between_blocks else re.sub(r"\n\n+", "\n", text) for text in texts]
        return ("\n" * (between_sections + 1)).join(texts) + "\n"

    def _header(self, made_on: Environment) -> list[str]:
        fields = {
            "title": self.title,
            "upstream": self.upstream,
            "dsl": f"=={Version(made_on.dsl).base_version}",
            "cuda": f"=={made_on.cuda.partition('.')[0]}.*",
            "gpu": self.gpu,
            "symptom": "fill in: the line that this script prints",
        }
        card = f"{made_on.gpus[0]}, driver {made_on.driver}" if made_on.gpus else "no GPU"
        versions = f"DSL {made_on.dsl} (CUDA {made_on.cuda}), torch {made_on.torch}, Python {made_on.python}"
        made = f"Made by cutecheck {__version__} on {versions}, {card}."
        prose = " ".join(["Exit 0: right, 1: wrong, 125: can't tell.", *self.remarks, made])
        docstring = textwrap.wrap('"""' + json.dumps(prose)[1:-1] + '"""', WIDTH, break_long_words=False)
        return [
            "# /// cutecheck",
            *(f"# {name} = {json.dumps(x)}" for name, x in fields.items()),
            "# ///",
            *docstring,
        ]
