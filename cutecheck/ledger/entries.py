"""The known bugs. Each is a script whose header says where it shows, and nothing else lists it."""

import json
import re
import textwrap
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from cutecheck.base.errors import UnableError
from cutecheck.base.targets import REQUIREMENTS

HEADER = re.compile(r"^# /// cutecheck[ \t]*\n((?:(?:#.*|[ \t]*)\n)*?)# ///[ \t]*$", re.MULTILINE)
WIDTH = 110  # of a header that we write


@dataclass(frozen=True)
class Entry:
    path: Path
    title: str
    upstream: str
    dsl: tuple[SpecifierSet, ...]  # a release is affected if any of them holds
    cuda: tuple[SpecifierSet, ...]
    gpu: str  # "none", or a marker such as "sm_90a"
    symptom: str
    optional: dict[str, Any]  # the header's other fields
    dsl_as_written: str = ""  # a SpecifierSet prints its parts in another order
    workaround: str = ""
    diagnostic: tuple[str, ...] = ()  # pieces of error text, any of which points to this bug
    lookalike: tuple[str, ...] = ()  # those that ordinary mistakes give too
    no_tripwire: str = ""  # why a silent bug can't be seen in a user's code

    @property
    def name(self) -> str:
        return self.path.stem

    def affects(self, release: str, cuda: str) -> bool:
        """A prerelease or a local build counts as the release that it leads to."""
        return self.is_in(release) and _within(cuda, self.cuda)

    def is_in(self, release: str) -> bool:
        """On some CUDA build of it."""
        return _within(release, self.dsl)


def read_ledger(folders: Iterable[Path]) -> dict[str, Entry]:
    """Every script of the folders, by name."""
    entries: dict[str, Entry] = {}
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        if not folder.is_dir():
            raise UnableError(f"the folder of known bugs {folder} does not exist")
        for path in sorted(folder.glob("[!_.]*.[pP][yY]")):
            if path.stem in entries:
                raise UnableError(f"{path} has the name of {entries[path.stem].path}: rename it")
            entries[path.stem] = read_entry(path)
    return entries


def read_entry(path: Path) -> Entry:
    fields = _read_header(path)

    def refusal(name: str, why: str) -> UnableError:
        return UnableError(f"{path}: the header's field `{name}` {why}")

    def text(name: str) -> str:
        value = fields.pop(name, None)
        if not isinstance(value, str) or not value.strip():
            raise refusal(name, "is missing" if value is None else f"must be some text, not {value!r}")
        return value.strip()

    def ranges(name: str) -> tuple[SpecifierSet, ...]:
        values = fields.pop(name) if isinstance(fields.get(name), list) else [text(name)]
        try:
            if all(isinstance(value, str) and SpecifierSet(value) for value in values):
                return tuple(map(SpecifierSet, values))
        except InvalidSpecifier:
            pass
        raise refusal(name, f'must hold version specifiers, such as ">=4.6,<4.8", not {values!r}')

    def texts(name: str) -> tuple[str, ...]:
        """These fields came later, so any other value is an older script's own note."""
        values: list[Any] = fields[name] if isinstance(fields.get(name), list) else [fields.get(name)]
        if not all(isinstance(value, str) for value in values):
            return ()
        del fields[name]
        return tuple(" ".join(value.split()) for value in values if value.strip())

    upstream = text("upstream") if fields.get("upstream", "") != "" else fields.pop("upstream", "")
    if upstream and not re.fullmatch(r"https?://\S+", upstream):
        raise refusal("upstream", f"must be an http or https link, not {upstream!r}")
    written = fields.get("dsl", [])
    title, dsl, cuda, gpu = text("title"), ranges("dsl"), ranges("cuda"), text("gpu").lower()
    if gpu not in ("none", *REQUIREMENTS):
        raise refusal("gpu", f"must be one of none, {', '.join(REQUIREMENTS)}, not {gpu!r}")
    as_written = " or ".join(map(str.strip, written if isinstance(written, list) else [written]))
    return Entry(
        *(path, title, upstream, dsl, cuda, gpu, text("symptom"), fields, as_written),
        workaround="; ".join(texts("workaround")),
        diagnostic=texts("diagnostic"),
        lookalike=texts("lookalike"),
        no_tripwire="; ".join(texts("no_tripwire")),
    )


def header_lines(fields: Mapping[str, str | Sequence[str]]) -> list[str]:
    """The header that `read_entry` reads as these fields, whatever characters they hold."""
    lines = [line for name, value in fields.items() for line in _field_lines(name, value)]
    return ["# /// cutecheck", *(f"# {line}" for line in lines), "# ///"]


def _field_lines(name: str, value: str | Sequence[str]) -> list[str]:
    spelled = _quoted(value) if isinstance(value, str) else f"[{', '.join(map(_quoted, value))}]"
    if len(f"# {name} = {spelled}") <= WIDTH:
        return [f"{name} = {spelled}"]
    if not isinstance(value, str):
        return [f"{name} = [", *(f"  {_quoted(one)}," for one in value), "]"]
    # TOML joins a line that ends in a backslash to the next.
    *first, last = textwrap.wrap(spelled[1:-1], WIDTH - 6, break_long_words=False, break_on_hyphens=False)
    return [f'{name} = """\\', *(f"{line} \\" for line in first), f'{last}"""']


def _quoted(text: str) -> str:
    """As JSON does, but TOML spells a character beyond 16 bits whole, and has no lone surrogates."""
    spelled = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    # In a comment at the top, Python would take `coding:` for the file's encoding.
    return re.sub(r"[^ -~]|(?<=coding)[:=]", lambda found: f"\\U{ord(found[0]):08x}", spelled)


def _read_header(path: Path) -> dict[str, Any]:
    try:
        # A header copied from a web page has no-break spaces, which look right and are not TOML's.
        header = HEADER.search(path.read_text(encoding="utf-8-sig").replace("\xa0", " "))
    except (OSError, UnicodeError) as error:
        raise UnableError(f"{path} can't be read as UTF-8 text: {error}") from error
    if not header:
        raise UnableError(f"{path} has no header between the lines `# /// cutecheck` and `# ///`")
    lines = [line.removeprefix("#").strip() for line in header[1].splitlines()]
    try:
        return tomllib.loads("\n".join(lines) + "\n")
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"line (\d+)", str(error))
        culprit = lines[int(number[1]) - 1].split("=")[0].strip() if number else lines[-1]
        raise UnableError(f"{path}: the header's field `{culprit}` is not valid TOML: {error}") from error


def _within(version: str, ranges: tuple[SpecifierSet, ...]) -> bool:
    return any(Version(version).base_version in specifiers for specifiers in ranges)
